"""How often do the 95% intervals hold the true value, and the noise floors raise false alarms?

Samples are drawn from a large simulated population, whose own value is the truth. Prints the
tables of nbs/guide/coverage.ipynb.
"""

import argparse
import re
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import errlens as el
from errlens.basics.pairwise import count_systems
from errlens.consistency.mean_consistency import mean_consistency_statistic
from errlens.consistency.model_vs_human import set_statistic
from errlens.core.breakdown import split_groups
from errlens.core.frames import Argument
from errlens.core.statistic import average
from errlens.core.uncertainty import estimate

CLUSTERS, CLUSTER_SIZE = 10_000, 20
ACCURACIES, CLASSES = (0.6, 0.9, 0.97), (2, 16)
PEOPLE = ["p1", "p2", "p3"]
Measure = Callable[..., el.Estimate]


def population(
    accuracy: float, classes: int, clusters: int = CLUSTERS, seed: int = 0
) -> pd.DataFrame:
    """Systems that share items' difficulty, and often their wrong answer. `b` errs most."""
    rng, size = np.random.default_rng(seed), clusters * CLUSTER_SIZE
    truth, tempting = rng.integers(classes, size=size), rng.integers(1, classes, size=size)
    shared = 0.4 * np.repeat(rng.normal(size=clusters), CLUSTER_SIZE) + 0.6 * rng.normal(size=size)
    frame = pd.DataFrame({"y": truth, "condition": rng.integers(4, size=size)})
    for name in ["a", "b", *PEOPLE]:
        margin = special.ndtri(1 - (1 - accuracy) * (1.3 if name == "b" else 1))
        margin += shared + np.sqrt(0.48) * rng.normal(size=size)
        slip = np.where(rng.random(size) < 0.6, tempting, rng.integers(1, classes, size=size))
        frame[name] = np.where(margin > 0, truth, (truth + slip) % classes)
        frame[f"{name} sure"] = 0.5 + 0.5 * np.tanh(np.abs(margin))
    frame["hardness"] = np.digitize(-shared, [0, 0.6])  # half, three tenths and a fifth of the rows
    return frame.assign(**{"fine condition": rng.integers(16, size=size)})


def scores(data: pd.DataFrame, name: str, classes: range) -> Any:
    sure, chosen = data[[f"{name} sure"]].to_numpy(), data[[name]].to_numpy() == classes
    return np.where(chosen, sure, (1 - sure) / (len(classes) - 1))


def capa(data: pd.DataFrame, classes: range, **options: Any) -> el.Estimate:
    a, b = (scores(data, name, classes) for name in "ab")
    return el.capa("y", a, b, data=data, classes=classes, **options)


def tree(classes: range) -> el.Hierarchy:
    """A binary tree, by the bits of each class's number."""
    bits = (len(classes) - 1).bit_length()
    return el.Hierarchy.from_paths(
        [*(f"g{n >> b}" for b in range(bits - 1, 0, -1)), n] for n in classes
    )


def in_tree(measure: Measure, classes: range, **options: Any) -> el.Estimate:
    return measure(hierarchy=tree(classes), **options)


def in_order(measure: Measure, classes: range, **options: Any) -> el.Estimate:
    return measure(order=classes, **options)


def priced(measure: Measure, classes: range, **options: Any) -> el.Estimate:
    """At a penalty of 50, so that the mean hangs on a few rare mistakes."""
    return measure(costs=el.asymmetric_costs(classes, penalty=50), **options)


def scored(measure: Measure, data: pd.DataFrame, classes: range, **options: Any) -> el.Estimate:
    return measure("y", scores(data, "a", classes), data=data, **options)


def distance_at_2(classes: range, **options: Any) -> el.Estimate:
    measure = partial(el.hierarchical_distance_at_k, hierarchy=tree(classes), k=2)
    return scored(measure, classes=classes, **options)


def calibration(data: pd.DataFrame, classes: range, **options: Any) -> el.Estimate:
    """Of probabilities that are right by construction: the truth is drawn from them."""
    proba, rng = scores(data, "a", classes), np.random.default_rng(data.index[:50].tolist())
    return el.calibration_error(rng.multinomial(1, proba).argmax(axis=1), proba, **options)


def bias(name: str, data: pd.DataFrame, **options: Any) -> el.Estimate:
    result = el.bias_scores("y", PEOPLE, conflicting=data["hardness"] == 2, data=data, **options)
    found: el.Estimate = getattr(result, name)
    return found


def kappa(weights: Any, classes: range, **options: Any) -> el.Estimate:
    return el.cohen_kappa("a", "b", weights=weights, order=classes, **options)


def likeness_gap(conditions: str | None, ci: float | None = 0.95, **options: Any) -> el.Estimate:
    """The gap in κ between people and a model, which needs no slow noise floors."""
    systems = ["b", *PEOPLE]
    result = el.human_likeness(
        "y", systems, humans=PEOPLE, conditions=conditions, ci=None, **options
    )
    return result.difference("humans", "b", ci=ci)


def mean_kappa(conditions: str | None, ci: float | None = 0.95, **options: Any) -> el.Estimate:
    """The κ of `human_likeness`, built as it builds it but without its slow noise floors."""
    groups = [Argument("conditions", "key", conditions)] if conditions else []
    _, table = count_systems(
        [Argument("y", "truth", "y")], ["b", *PEOPLE], groups=groups, **options
    )
    return estimate(mean_consistency_statistic(table, [(1, 2), (1, 3), (1, 4)]), table, ci, 0)


def benchmark(
    measure: str, data: pd.DataFrame, ci: float | None = 0.95, **options: Any
) -> el.Estimate:
    """A measure of `model_vs_human` over four data sets, built as it builds it but on its own."""
    groups = [Argument("sets", "key", "condition")]
    _, table = count_systems(
        [Argument("y", "truth", "y")], ["b", *PEOPLE], data, groups=groups, **options
    )
    table = table.rows(np.argsort(table.groups[0].codes, kind="stable"))
    sets = [replace(rows, groups=()) for _, rows in split_groups(table)]
    each = [set_statistic(rows, [(1, 2), (1, 3), (1, 4)], measure) for rows in sets]
    return estimate(average(each), table, ci, 0)


INTERVALS: dict[str, Measure] = {
    "accuracy": partial(el.accuracy, "y", "a"),
    "cohen_kappa": partial(kappa, None),
    "cohen_kappa, quadratic": partial(kappa, "quadratic"),
    "error_consistency": partial(el.error_consistency, "y", "a", "b"),
    "misclassification_agreement": partial(el.misclassification_agreement, "y", "a", "b"),
    "capa": capa,
    "f1, one class": partial(el.f1, "y", "a", positive=0),
    "f1, macro": partial(el.f1, "y", "a", average="macro"),
    "precision, macro": partial(el.precision, "y", "a", average="macro"),
    "recall, macro": partial(el.recall, "y", "a", average="macro"),
    "compare, accuracy": partial(el.compare, el.accuracy, ("y", "a"), ("y", "b")),
    "compare, error_consistency": partial(
        el.compare, el.error_consistency, ("y", "a", "p1"), ("y", "b", "p1")
    ),
    "human_likeness κ": partial(mean_kappa, None),
    "human_likeness κ, 4 conditions": partial(mean_kappa, "condition"),
    "human_likeness κ, 16 conditions": partial(mean_kappa, "fine condition"),
    "human_likeness difference": partial(likeness_gap, None),
    "model_vs_human, κ": partial(benchmark, "error_consistency"),
    "model_vs_human, observed": partial(benchmark, "observed_consistency"),
    "model_vs_human, squared": partial(benchmark, "accuracy_difference_squared"),
    "mistake_severity": partial(in_tree, partial(el.mistake_severity, "y", "a")),
    "hierarchical_f1": partial(in_tree, partial(el.hierarchical_f1, "y", "a")),
    "hierarchical_distance_at_k": distance_at_2,
    "ascc": partial(in_order, partial(el.ascc, "y", "a")),
    "asmc": partial(in_order, partial(el.asmc, "y", "a")),
    "expected_cost": partial(priced, partial(el.expected_cost, "y", "a")),
    "worst group, 4 tied": partial(el.worst_group_accuracy, "y", "a", "condition"),
    "worst group, 16 tied": partial(el.worst_group_accuracy, "y", "a", "fine condition"),
    "worst group, 3 unequal": partial(el.worst_group_accuracy, "y", "a", "hardness"),
    "group mean, 3 unequal": partial(el.group_mean_accuracy, "y", "a", "hardness"),
    "group mean, 16": partial(el.group_mean_accuracy, "y", "a", "fine condition"),
    "group mean, weighted": partial(
        el.group_mean_accuracy, "y", "a", "condition", training={0: 73, 1: 4, 2: 1, 3: 22}
    ),
    "bias_scores gap, 3 runs": partial(bias, "gap"),
    "bias_scores conflicting, 3 runs": partial(bias, "conflicting_accuracy"),
    "compare, worst group, 4 tied": partial(
        el.compare, el.worst_group_accuracy, ("y", "a", "condition"), ("y", "b", "condition")
    ),
    "compare, worst group, 3 unequal": partial(
        el.compare, el.worst_group_accuracy, ("y", "a", "hardness"), ("y", "b", "hardness")
    ),
    "brier_score": partial(scored, el.brier_score),
    "compare, mistake_severity": partial(
        in_tree, partial(el.compare, el.mistake_severity, ("y", "a"), ("y", "b"))
    ),
    "compare, expected_cost": partial(
        priced, partial(el.compare, el.expected_cost, ("y", "a"), ("y", "b"))
    ),
}
# With two classes, all wrong answers are alike, and the best two guesses are all there are.
NEED_MANY_CLASSES = "misclassification|mistake_severity|at_k"
FLOORS: dict[str, Measure] = {
    "calibration_error": calibration,
    "classwise_js_distance": partial(el.classwise_js_distance, "y", "a", "b"),
    "interclass_js_distance": partial(el.interclass_js_distance, "y", "a", "b"),
    "class_level_error_similarity": partial(el.class_level_error_similarity, "y", "a", "b"),
}
DESIGNS = {"50 rows": 50, "200 rows": 200, "2,000 rows": 2000, "10 clusters of 20": 0}


def sample(everyone: pd.DataFrame, rows: int, rng: np.random.Generator) -> dict[str, Any]:
    """The arguments for so many independent rows or, for 0, ten whole clusters."""
    if rows:
        return {"data": everyone.iloc[rng.integers(len(everyone), size=rows)]}
    chosen = CLUSTER_SIZE * rng.integers(CLUSTERS, size=(10, 1)) + np.arange(CLUSTER_SIZE)
    return {"data": everyone.iloc[chosen.ravel()], "cluster": np.repeat(range(10), CLUSTER_SIZE)}


def rate(name: str, design: str, accuracy: float, classes: int, runs: int) -> float:
    """Coverage, or the share of false alarms, among the samples that have a result."""
    everyone, rng = population(accuracy, classes), np.random.default_rng(1)
    measure = partial({**INTERVALS, **FLOORS}[name], classes=range(classes))
    with warnings.catch_warnings(action="ignore", category=el.UndefinedMeasureWarning):
        truth = measure(data=everyone, ci=None)
        if name in FLOORS:  # in any one population, two systems' patterns differ a little
            fresh = (population(accuracy, classes, 100, seed) for seed in range(runs))
            results = [
                measure(data=rows.sample(DESIGNS[design], random_state=rng)) for rows in fresh
            ]
        else:
            results = [measure(**sample(everyone, DESIGNS[design], rng)) for _ in range(runs)]
    if name in FLOORS:
        hits = [r.details["p_value"] <= 0.05 for r in results if "p_value" in r.details]
    else:
        hits = [truth in r.ci for r in results if not np.isnan(r.ci.low)]
    return float(np.mean(hits)) if len(hits) >= runs / 4 else np.nan


def print_table(names: list[str], designs: list[str], runs: int) -> None:
    """Each cell is the range over the settings, in percent."""
    print(f"\n| measure | {' | '.join(designs)} |\n|{'---|' * (len(designs) + 1)}")
    with ProcessPoolExecutor() as pool:
        for name in names:
            classes = CLASSES[1:] if re.search(NEED_MANY_CLASSES, name) else CLASSES
            settings = list(product(ACCURACIES, classes))
            jobs = [[pool.submit(rate, name, d, a, k, runs) for a, k in settings] for d in designs]
            rates = [100 * np.array([job.result() for job in cell]) for cell in jobs]
            cells = [f"{np.nanmin(cell):.0f}–{np.nanmax(cell):.0f}" for cell in rates]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="samples for each setting")
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    options = parser.parse_args()
    for measures, designs in [(INTERVALS, list(DESIGNS)), (FLOORS, list(DESIGNS)[:3])]:
        print_table(
            [name for name in measures if re.search(options.only, name)], designs, options.runs
        )


if __name__ == "__main__":
    main()
