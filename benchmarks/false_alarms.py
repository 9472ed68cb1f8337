"""How often does a test find something where there is nothing? Prints tables of the guide."""

import argparse
import re
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from classifier_cases import Measure, populations, scores
from populations import Classifiers, judged, labelled, seeded

import errlens as el


def calibration(data: pd.DataFrame, classes: range) -> el.Estimate:
    """Of probabilities that are right by construction: the truth is drawn from them."""
    proba, rng = scores(data, "a", classes), np.random.default_rng(data.index[:50].tolist())
    return el.calibration_error(rng.multinomial(1, proba).argmax(axis=1), proba)


FLOORS: dict[str, Measure] = {
    "calibration_error": calibration,
    "classwise_js_distance": partial(el.classwise_js_distance, "y", "a", "b"),
    "interclass_js_distance": partial(el.interclass_js_distance, "y", "a", "b"),
    "class_level_error_similarity": partial(el.class_level_error_similarity, "y", "a", "b"),
}
LABELLINGS = ["all labelled", "50 labels an arm, random", "50 labels an arm, by_verdict", "grades"]


def over_the_floor(name: str, rows: int, population: Classifiers, runs: int) -> list[bool]:
    """Each sample is of a fresh population: in any one, two systems' patterns differ a little."""
    small, classes = replace(population, size=rows), range(population.classes)
    rng = seeded(name, small)
    samples = (small.draw(rng, shared=0).sample(frac=1, random_state=rng) for _ in range(runs))
    with warnings.catch_warnings(action="ignore"):
        results = [FLOORS[name](data=sample, classes=classes) for sample in samples]
    return [own.details["p_value"] <= 0.05 for own in results if "p_value" in own.details]


def accused(labelling: str, arms: int, judge: tuple[float, float], runs: int) -> list[bool]:
    """Whether the triangle fails a fair judge on independence. Each arm has 200 answers."""
    suffix, rates = " grade" * (labelling == "grades"), judge[0] + np.linspace(-0.3, 0.05, arms)
    how, failures = labelling.rpartition(" ")[2] if "labels" in labelling else None, []
    rng = seeded(labelling, arms, judge)
    for _ in range(runs):
        rows = judged(np.tile(rates, 200), judge[1], 200 * arms, rng, shared=0)
        rows = rows.assign(system=rows.index % arms, item=rows.index // arms)
        if how:
            rows = labelled(rows.sample(frac=1, random_state=rng), 50 * arms, how)
        own: dict[str, Any] = {
            "gold": f"gold{suffix}",
            "verdict": f"verdict{suffix}",
            "sampling": how,
        }
        found = el.calibration_triangle(rows.drop(columns="other length"), **own)
        failures.append(found.independence.status == "fail")
    return failures


def print_table(
    job: Callable[..., list[bool]],
    names: Sequence[str],
    sizes: Sequence[int],
    settings: Sequence[object],
    runs: int,
) -> None:
    """In percent: the rate over all settings, and in brackets that of the worst one."""
    print(f"\n| | {' | '.join(f'{size:,}' for size in sizes)} |\n|{'---|' * (len(sizes) + 1)}")
    with ProcessPoolExecutor() as pool:
        for name in names:
            cells = []
            for size in sizes:
                alarms = list(pool.map(partial(job, name, size, runs=runs), settings))
                worst = max(np.mean(own) for own in alarms if len(own) >= runs / 2)
                cells.append(f"{100 * np.concatenate(alarms).mean():.1f} ({100 * worst:.0f})")
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="samples for each setting")
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    options = parser.parse_args()
    floors, labellings = (
        list(filter(re.compile(options.only).search, names)) for names in (FLOORS, LABELLINGS)
    )
    print_table(over_the_floor, floors, (50, 200, 2000), populations(2, 16, 1000), options.runs)
    judges = list(product((0.5, 0.9), (0.75, 0.95)))  # the base rate, and the judge's accuracy
    print_table(accused, labellings, (2, 5, 16), judges, options.runs // 2)


if __name__ == "__main__":
    main()
