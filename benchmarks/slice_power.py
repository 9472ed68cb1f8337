"""How often does find_slices report a slice on noise, and find a planted one? And how fast?

Prints the table of nbs/guide/coverage.ipynb. All the data is simulated.
"""

import argparse
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import errlens as el

ROWS = 10_000
PLANTED = {  # each holds 3% of the rows, unless its name says otherwise
    "one level of 33": "level_33 == 'v7'",
    "a number's tail": "number_0 > 0.97",
    "a band of a number": "0.41 < number_0 <= 0.44",
    "two columns": "level_10 == 'v3' and number_0 > 0.7",
    "three columns": "level_2 == 'v0' and level_5 == 'v1' and number_0 < 0.3",
    "three numbers": "number_0 < 0.31 and number_1 > 0.69 and 0.3 < number_2 < 0.61",
    "two columns, 1% of the rows": "level_10 == 'v3' and number_0 > 0.9",
}


def metadata(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Ten columns of numbers and ten of words."""
    words = {
        f"level_{k}": np.char.add("v", np.arange(k).astype(str))[rng.integers(k, size=rows)]
        for k in (2, 3, 4, 5, 6, 8, 10, 15, 20, 33)
    }
    return pd.DataFrame(rng.random((rows, 10))).add_prefix("number_").assign(**words)


def is_found(inside: Any, rng: np.random.Generator, **where: Any) -> bool:
    """Whether a reported slice shares at least half of its and the planted one's rows."""
    wrong = rng.random(len(inside)) < np.where(inside, 0.4, 0.1)
    slices = el.find_slices(np.zeros(len(inside), bool), wrong, **where, rng=rng)
    return any(
        (both := inside[s.rows].sum()) >= (inside.sum() + len(s.rows) - both) / 2 for s in slices
    )


def planted(condition: str, seed: int) -> bool:
    rng = np.random.default_rng(seed)
    features = metadata(ROWS, rng)
    return is_found(np.asarray(features.eval(condition)), rng, features=features)


def planted_cluster(seed: int) -> bool:
    rng = np.random.default_rng(seed)
    blob = rng.integers(33, size=ROWS)
    return is_found(
        blob == 0, rng, embeddings=rng.normal(size=(33, 64))[blob] + rng.normal(size=(ROWS, 64))
    )


def noise(kind: str, rows: int, seed: int) -> bool:
    rng = np.random.default_rng(seed)
    options: dict[str, Any] = {"features": metadata(rows, rng)}
    answers = (rng.random(rows) < 0.1) * 1
    if kind == "costs":
        answers *= rng.choice([1, 2], rows, p=[0.95, 0.05])
        options["costs"] = [[0, 1, 50], [1, 0, 1], [1, 1, 0]]
    if kind == "embeddings":
        options = {"embeddings": rng.normal(size=(rows, 16))}
    if kind == "clusters":  # 20 rows each, which share their metadata and their rate of errors
        cluster = np.arange(rows) // 20
        options = {
            "features": options["features"].iloc[cluster].reset_index(drop=True),
            "cluster": cluster,
        }
        answers = (rng.random(rows) < rng.beta(0.3, 2.7, rows)[cluster]) * 1
    return bool(el.find_slices(np.zeros(rows, int), answers, **options, rng=rng))


def seconds() -> float:
    """With errors that depend on many columns, so that the search runs all its rounds."""
    rng = np.random.default_rng(0)
    features = metadata(100_000, rng)
    wrong = rng.random(100_000) < 0.05 + 0.08 * (features.filter(like="number") > 0.8).sum(axis=1)
    start = time.perf_counter()
    el.find_slices(np.zeros(100_000, bool), wrong, features=features)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="samples for each setting")
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    options = parser.parse_args()
    settings: dict[str, Callable[[int], bool]] = {
        f"noise: {kind}, {rows:,} rows": partial(noise, kind, rows)
        for kind in ("errors", "costs", "embeddings", "clusters")
        for rows in (1000, ROWS)
    }
    settings |= {f"planted: {name}": partial(planted, own) for name, own in PLANTED.items()}
    settings["planted: one of 33 blobs in an embedding"] = planted_cluster
    print(
        f"100,000 rows × 20 columns: {seconds():.1f} s\n\n| data | runs with a find, % |\n|---|---|"
    )
    with ProcessPoolExecutor() as pool:
        for name in (name for name in settings if re.search(options.only, name)):
            found = list(pool.map(settings[name], range(options.runs)))
            print(f"| {name} | {100 * np.mean(found):.1f} |", flush=True)


if __name__ == "__main__":
    main()
