"""The speed of hierarchical cross-entropy, and the fit of the embeddings, on the ImageNet tree.

Needs PyTorch, and fetches the tree. Prints the figures of nbs/training/overview.ipynb.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np
import torch

import errlens as el
from errlens.training.embeddings import GeometryName

BATCH = 256


def milliseconds(losses: dict[str, Callable[[Any], Any]], logits: Any) -> dict[str, float]:
    """The median forward and backward pass. The losses take turns, so that all meet equal load."""
    times: dict[str, list[float]] = {name: [] for name in losses}
    for _ in range(300):
        for name, loss in losses.items():
            logits.grad, start = None, time.perf_counter()
            loss(logits).backward()
            times[name].append(time.perf_counter() - start)
    return {name: 1000 * float(np.median(own)) for name, own in times.items()}


def main() -> None:
    tree = el.Hierarchy.read(el.datasets.fetch("imagenet") / "imagenet_isa.txt")
    classes = sorted(tree.leaves, key=str)
    torch.manual_seed(0)
    logits, targets = (
        torch.randn(BATCH, len(classes), requires_grad=True),
        torch.randint(len(classes), (BATCH,)),
    )
    how: dict[str, Any] = {"targets": targets, "hierarchy": tree, "classes": classes}
    hxe = partial(el.training.hierarchical_cross_entropy, alpha=0.3, **how)
    losses: dict[str, Callable[[Any], Any]] = {
        "PyTorch's cross-entropy": lambda own: torch.nn.functional.cross_entropy(own, targets),
        "hierarchical_cross_entropy": hxe,
        "soft_label_loss": partial(el.training.soft_label_loss, beta=10, **how),
    }
    found = milliseconds(losses, logits)
    found |= milliseconds({"HXE, logits times 100": lambda own: hxe(logits=100 * own)}, logits)
    for name, own in found.items():
        print(f"{name}: {own:.2f} ms, {own / next(iter(found.values())):.1f} times", flush=True)
    print("faithfulness, distortion and time:")
    for geometry in get_args(GeometryName):
        start, fit = time.perf_counter(), el.training.embed_hierarchy(tree, geometry=geometry)
        seconds = time.perf_counter() - start
        print(f"{geometry}: {fit.faithfulness:.3f}, {fit.distortion:.3f}, {seconds:.0f} s")


if __name__ == "__main__":
    main()
