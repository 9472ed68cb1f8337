"""Remake errlens/data/fashion_groups.npz: models that learn a planted shortcut, and image facts.

Needs what make_fashion_zoo.py needs. Every model is seeded.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
from make_fashion_zoo import CLASSES, OUTPUT, Array, convolutional, read_split
from sklearn.decomposition import PCA
from torch import nn

TASK = [CLASSES.index("pullover"), CLASSES.index("coat")]
SEEDS, EPOCHS, BATCH, ALIGNED_SHARE = range(5), 4, 64, 0.95


def planted(pixels: Array, labels: Array, aligned: float, seed: int) -> tuple[Array, Array, Array]:
    """The task's images, classes and backgrounds. Stripes go with coats so often."""
    rows, rng = np.isin(labels, TASK), np.random.default_rng(seed)
    images, is_coat = pixels[rows], labels[rows] == TASK[1]
    striped = is_coat == (rng.random(len(images)) < aligned)
    stripes = np.repeat(np.arange(28) % 4 < 2, 28) * np.float32(0.4)
    return np.where(striped[:, None] & (images == 0), stripes, images), is_coat, striped


def trained(images: Array, is_coat: Array, weights: Array, seed: int) -> nn.Module:
    """A network trained on batches that are drawn in proportion to the weights."""
    torch.manual_seed(seed)
    network, rng = convolutional(), np.random.default_rng(seed)
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    x, y = torch.from_numpy(images), torch.from_numpy(is_coat).long()
    for rows in rng.choice(len(y), (EPOCHS * len(y) // BATCH, BATCH), p=weights / weights.sum()):
        optimiser.zero_grad()
        loss: Any = nn.functional.cross_entropy(network(x[rows])[:, :2], y[rows])
        loss.backward()
        optimiser.step()
    return network


def image_facts(pixels: Array) -> dict[str, Array]:
    images = pixels.reshape(-1, 28, 28)
    inked = images > 0.05
    return {
        "brightness": np.round(100 * (images * inked).sum((1, 2)) / inked.sum((1, 2))),
        "area": np.round(100 * inked.mean((1, 2))),
        "width": inked.any(axis=1).sum(axis=1),
        "height": inked.any(axis=2).sum(axis=1),
        "roughness": np.round(100 * np.abs(np.diff(images, axis=1)).mean((1, 2))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    source = parser.parse_args().source
    images, is_coat, striped = planted(*read_split(source, "train"), ALIGNED_SHARE, 0)
    pixels, labels = read_split(source, "t10k")
    test, test_is_coat, test_striped = planted(pixels, labels, 0.5, 1)
    arrays: dict[str, Any] = {"train/truth": is_coat, "train/background": striped}
    arrays |= {"test/truth": test_is_coat, "test/background": test_striped}
    group = 2 * is_coat + striped
    methods = {"plain": np.ones(len(group)), "rebalanced": 1 / np.bincount(group)[group]}
    for method, weights in methods.items():
        for seed in SEEDS:
            logits = trained(images, is_coat, weights, seed)(torch.from_numpy(test))
            arrays[f"test/{method}_{seed}"] = (logits[:, 1] > logits[:, 0]).numpy()
    arrays |= {f"features/{name}": own.astype("u1") for name, own in image_facts(pixels).items()}
    arrays["embeddings"] = np.round(8 * PCA(16, random_state=0).fit_transform(pixels)).astype("i1")
    np.savez_compressed(OUTPUT.with_name("fashion_groups.npz"), format=1, **arrays)


if __name__ == "__main__":
    main()
