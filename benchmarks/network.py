"""Our network against the same one in PyTorch: equal inputs, layers, batches and epochs."""

from functools import partial

import numpy as np
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from algorithms._network.compiling import compile_kernels
from algorithms._network.fitting import fit_networks
from algorithms._network.inputs import learn_inputs
from algorithms._network.training import NetworkSettings
from benchmarks.datasets import PUBLIC_FILES, read_public
from benchmarks.harness import Options, installed, print_table, race

SETTINGS = NetworkSettings(bins=8, learning_rate=0.005, weight_decay=0.1, dropout=0.1, epochs=20)
BATCH = 256  # what ours takes on tables of this size


def ours(X: np.ndarray, y: np.ndarray):
    return fit_networks(X, y, y.max() + 1, [np.arange(0)], SETTINGS)[0].predict


def pytorch(X: np.ndarray, y: np.ndarray):
    import torch
    from torch import nn

    inputs, width = learn_inputs(X, SETTINGS.bins), SETTINGS.width
    network = nn.Sequential(
        *(nn.Linear(inputs.width, width), nn.SiLU(), nn.Dropout(SETTINGS.dropout)),
        *(nn.Linear(width, width), nn.SiLU(), nn.Dropout(SETTINGS.dropout)),
        nn.Linear(width, y.max() + 1),
    )
    optimizer = torch.optim.AdamW(
        network.parameters(), SETTINGS.learning_rate, weight_decay=SETTINGS.weight_decay, fused=True
    )
    rows, target = torch.from_numpy(inputs.transform(X)), torch.from_numpy(y)
    for _ in range(SETTINGS.epochs):
        for batch in torch.randperm(len(y)).chunk(len(y) // BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(rows[batch]), target[batch]).backward()
            optimizer.step()
    network.eval().requires_grad_(False)
    return lambda new: network(torch.from_numpy(inputs.transform(new))).double().softmax(1).numpy()


def main(options: Options) -> None:
    if not installed({"PyTorch": "torch"}):
        return
    import torch

    torch.set_num_threads(1)
    compile_kernels()
    pytorch(np.eye(BATCH)[:, :2], np.arange(BATCH) % 2)  # loads what it imports late
    rows = []
    for name, (file, target) in PUBLIC_FILES.items():
        X, y = read_public(options.data / file, target)
        train = np.random.default_rng(0).random(len(y)) < 0.65
        with threadpool_limits(1):
            entrants = {fit.__name__: partial(fit, X[train], y[train]) for fit in (ours, pytorch)}
            fits = race(entrants, options.repeats)
            uses = {own: partial(fit.value, X[~train]) for own, fit in fits.items()}
            predictions = race(uses, 3 * options.repeats)
        ratios = [
            f"{each['ours'].speedup_over(each['pytorch']):.1f}x" for each in (fits, predictions)
        ]
        losses = [f"{log_loss(y[~train], each.value):.4f}" for each in predictions.values()]
        rows.append([name, f"{fits['ours'].median:.2f}", *ratios, *losses])
    header = ["data", "our fit, s", "PyTorch", "predicting", "our log-loss", "its"]
    print_table("One network", header, rows)
