"""Each piece of work, done by errlens and by another tool on the same simulated data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from fairlearn.metrics import MetricFrame
from hiclass.metrics import f1
from scipy import special, stats
from scipy.spatial.distance import pdist
from simulated import zoo
from sklearn import metrics

import errlens as el

MODELS = 467


@dataclass(frozen=True)
class Race:
    """Both return the same numbers. `theirs` may do only a share of the work, and is scaled up."""

    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    share: float = 1
    tolerance: float = 1e-9


def kappa(rows: int, as_text: bool) -> Race:
    a, b = zoo(rows, 2)[1].T.copy()
    if as_text:
        a, b = (np.array([f"class {n}" for n in range(10)], dtype=object)[own] for own in (a, b))
    return Race(lambda: el.cohen_kappa(a, b, ci=None), lambda: metrics.cohen_kappa_score(a, b))


def consistency(rows: int) -> Race:
    truth, answers = zoo(rows, 2)
    a, b = answers.T.copy()

    def statistic(first: Any, second: Any, axis: int) -> Any:
        p, q = first.mean(axis), second.mean(axis)
        expected = p * q + (1 - p) * (1 - q)
        return ((first == second).mean(axis) - expected) / (1 - expected)

    def theirs() -> Any:
        how: dict[str, Any] = {"paired": True, "n_resamples": 2000, "batch": 200, "rng": 0}
        found = stats.bootstrap((a == truth, b == truth), statistic, method="percentile", **how)
        return found.confidence_interval

    return Race(lambda: el.error_consistency(truth, a, b).ci, theirs, tolerance=0.002)


def consistency_matrix(rows: int) -> Race:
    (truth, answers), some = zoo(rows, MODELS), 200
    right = (answers == truth[:, None]).T.copy()
    return Race(
        lambda: el.error_consistency_matrix(truth, answers).to_numpy()[0, 1 : some + 1],
        lambda: [metrics.cohen_kappa_score(right[0], other) for other in right[1 : some + 1]],
        share=some / (MODELS * (MODELS - 1) / 2),
    )


def agreement(rows: int, classes: int) -> Race:
    answers, pairs = zoo(rows, MODELS, classes)[1], np.triu_indices(MODELS, 1)
    by_model = answers.T.copy()
    return Race(
        lambda: el.agreement_matrix(answers).to_numpy()[pairs],
        lambda: 1 - pdist(by_model, "hamming"),
    )


def plain_aline(truth: Any, before: Any, after: Any) -> Any:
    """ALine-D as it is usually written, for arrays with a row for each model."""
    first, second = np.triu_indices(len(before), 1)
    pairs = list(zip(first, second, strict=True))
    both = np.array([[(own[i] == own[j]).mean() for i, j in pairs] for own in (before, after)])
    kept = ((both >= 0.05) & (both <= 0.98)).all(axis=0)
    (x, y), accuracy = special.ndtri(both[:, kept]), special.ndtri((before == truth).mean(axis=1))
    first, second, design = first[kept], second[kept], np.zeros((kept.sum(), len(before)))
    design[range(len(x)), first] = design[range(len(x)), second] = 0.5
    wanted = y + np.polyfit(x, y, 1)[0] * ((accuracy[first] + accuracy[second]) / 2 - x)
    return special.ndtr(np.linalg.lstsq(design, wanted)[0])


def aline(rows: int) -> Race:
    (truth, before), (_, after) = zoo(rows, MODELS), zoo(rows, MODELS, handicap=0.5)
    return Race(
        lambda: el.aline(truth, before, after, ci=None).to_frame()["estimate"],
        partial(plain_aline, truth, before.T.copy(), after.T.copy()),
    )


def groups(rows: int) -> Race:
    (truth, answers), group = zoo(rows, 1), np.random.default_rng(0).integers(4, size=rows)

    def theirs() -> Any:
        how = {"n_boot": 200, "ci_quantiles": [0.025, 0.975], "random_state": 0}
        given = {"y_true": truth, "y_pred": answers[:, 0], "sensitive_features": group}
        found = MetricFrame(metrics=metrics.accuracy_score, **given, **how)
        return np.transpose([found.by_group, *found.by_group_ci])

    return Race(
        lambda: el.group_accuracy(truth, answers[:, 0], group).to_frame().to_numpy()[:, :3],
        theirs,
        tolerance=0.005,
    )


def top_five(rows: int) -> Race:
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(1000, size=rows), rng.standard_normal((rows, 1000), np.float32)
    scores[np.arange(rows), truth] += 3
    return Race(
        lambda: el.top_k_error(truth, scores, k=5),
        lambda: 1 - metrics.top_k_accuracy_score(truth, scores, k=5, labels=range(1000)),
    )


def hierarchical_f1(rows: int) -> Race:
    """Each tool gets the labels in its own form: leaves and a tree, or a path in each row."""
    truth, answers = zoo(rows, 1, 1000)
    paths = np.array([[f"a{n // 200}", f"b{n // 40}", f"c{n // 8}", str(n)] for n in range(1000)])
    tree = el.Hierarchy.from_paths(paths)
    return Race(
        lambda: el.hierarchical_f1(truth, answers[:, 0], hierarchy=tree),
        partial(f1, paths[truth], paths[answers[:, 0]]),
    )


# The work, the other tool, the race, its rows, and how many times faster we aim to be.
RACES: list[tuple[str, str, Callable[[int], Race], int, float]] = [
    ("κ, integer labels", "scikit-learn", partial(kappa, as_text=False), 10**6, 15),
    ("κ, string labels", "scikit-learn", partial(kappa, as_text=True), 10**6, 20),
    ("error consistency with interval", "scipy's bootstrap", consistency, 50_000, 400),
    ("its matrix, 467 models", "scikit-learn, extrapolated", consistency_matrix, 10_000, 2000),
    ("agreement matrix, 10 classes", "scipy's pdist", partial(agreement, classes=10), 10_000, 2.5),
    ("the same, 1,000 classes", "scipy's pdist", partial(agreement, classes=1000), 10_000, 1),
    ("ALine-D, 467 models", "a loop and lstsq", aline, 10_000, 15),
    ("group accuracy with intervals", "fairlearn", groups, 20_000, 1000),
    ("top-5 error, 1,000 classes", "scikit-learn", top_five, 20_000, 25),
    ("hierarchical F1", "hiclass", hierarchical_f1, 50_000, 100),
]
