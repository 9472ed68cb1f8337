"""errlens against other tools, side by side. Prints the first figures of nbs/guide/speed.ipynb."""

import argparse
import re
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from races import RACES, Race

COLUMNS = ["work", "rows", "against", "theirs", "ours", "times faster", "aim"]
COLUMNS += ["peak MB, theirs", "ours", "at 10× the rows: time", "memory"]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the median seconds of as many runs as fit in about two."""
    seconds: list[float] = []
    while sum(seconds) < 2 and len(seconds) < 101:
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return result, float(np.median(seconds))


def peak_megabytes(work: Callable[[], Any]) -> float:
    """Beyond the inputs. Measured apart from the time, since tracing slows Python down."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def measured(make: Callable[[int], Race], rows: int, aim: float) -> list[str]:
    race = make(rows)
    (own, ours), (other, theirs) = timed(race.ours), timed(race.theirs)
    np.testing.assert_allclose(np.array(own, float), np.array(other, float), 0, race.tolerance)
    theirs, peak, larger = theirs / race.share, peak_megabytes(race.ours), make(10 * rows).ours
    gain = theirs / ours
    return [
        duration(theirs),
        duration(ours),
        (f"{gain:.1f}" if gain < 10 else f"{gain:,.0f}") + " (missed)" * (gain < aim),
        f"{aim:,}",
        f"{peak_megabytes(race.theirs):,.0f}",
        f"{peak:,.0f}",
        f"{timed(larger)[1] / ours:.1f}×",
        f"{peak_megabytes(larger) / peak:.1f}×",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    only = parser.parse_args().only
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    for work, tool, make, rows, aim in RACES:
        if re.search(only, work):
            print(
                f"| {' | '.join([work, f'{rows:,}', tool, *measured(make, rows, aim)])} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
