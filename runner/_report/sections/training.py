"""How the fits went on the first Split: loss curves, and a forest's out-of-bag figures."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from runner._execution.candidate_record import CandidateRecord
from runner._keys import spell
from runner._report.abridging import joined, thinned
from runner._report.drawing import BLUE, GUIDE, SERIES, Plot
from runner._report.elements import Chart
from runner._store.record import ProblemRecord
from runner._wording import listed


def curves(problem: ProblemRecord, stored: Mapping[str, Any], number: int) -> Chart:
    """Any Model's `lines`, by label, against one `x`; with a `title`, labels and a `caption`."""
    if "by_candidate" in stored:
        return _descents(problem, stored["by_candidate"], number)
    plot = Plot(stored["x_label"], stored["y_label"])
    for (label, line), colour in zip(stored["lines"].items(), SERIES, strict=False):
        plot.line(stored["x"], _numbers(line), label, color=colour)
    caption = joined(f"{stored['candidate']}.", stored["caption"])
    return plot.chart(problem, f"curves-{number}", stored["title"], caption)


def _descents(problem: ProblemRecord, stored: Mapping[str, Any], number: int) -> Chart:
    """Gradient descent's objective, for each learning rate."""
    by_rate = _one_for_each_rate([c for c in problem.candidates if c.name in stored])
    shown = thinned(by_rate, len(SERIES))
    plot = Plot("iteration (log scale)", "loss on training rows, with the penalty")
    for candidate, colour in zip(shown, SERIES, strict=False):
        steps, losses = stored[candidate.name]
        rate = f"alpha={spell(candidate.settings['alpha'])}"
        label = candidate.name if "alpha=" in candidate.name else f"{candidate.name} ({rate})"
        plot.line(np.log1p(steps), _numbers(losses), label, color=colour)
    longest = max(stored[candidate.name][0][-1] for candidate in shown)
    ticks = [0, *(10**power for power in range(len(str(longest))))]
    plot.axes.set_xticks(np.log1p(ticks), [f"{tick:,}" for tick in ticks])
    models = {candidate.model for candidate in by_rate}
    failed = [c.name for c in problem.candidates if c.failure and c.model in models]
    caption = joined(
        "alpha is the learning rate: a larger one needs fewer steps, until it overshoots.",
        len(shown) < len(stored) and f"Abridged to {len(shown)} of {len(stored):,} candidates.",
        bool(failed) and f"Failed, and so not drawn: {listed(failed)}.",
    )
    return plot.chart(problem, f"curves-{number}", "Loss curves by alpha", caption)


def _one_for_each_rate(ranked: Sequence[CandidateRecord]) -> list[CandidateRecord]:
    """Each as like the best as the grid allows, since another C is another loss."""
    leader = ranked[0].settings

    def differences(candidate: CandidateRecord) -> int:
        return sum(value != leader.get(key) for key, value in candidate.settings.items())

    chosen: dict[tuple[str, float], CandidateRecord] = {}
    for candidate in sorted(ranked, key=differences):
        # A rate that the solver chose for itself is null.
        rate = (candidate.settings["solver"], candidate.settings["alpha"] or 0)
        chosen.setdefault(rate, candidate)
    return [chosen[rate] for rate in sorted(chosen)]


def out_of_bag(problem: ProblemRecord, stored: Mapping[str, Any]) -> Iterator[Chart]:
    """A forest's out-of-bag charts, as its trees are added."""
    trees, rows = stored["trees"], stored["rows"]
    plot = _against_trees(trees, "share wrong" if problem.classes else "rmse")
    plot.line(np.log(trees), _numbers(stored["error"]), color=BLUE, marker="o")
    caption = (
        f"{stored['candidate']}, with each training row predicted by the trees that did not see "
        "it. Once the line is flat, more trees do not help."
    )
    yield plot.chart(problem, "out-of-bag-error", "Out-of-bag error against tree count", caption)

    expected, measured = (1 - 1 / rows) ** rows, stored["share"]
    plot = _against_trees(trees, "mean share of rows that a tree leaves out")
    plot.line(np.log(trees), measured, "measured", color=BLUE, marker="o")
    plot.line(plot.axes.get_xlim(), [expected] * 2, "(1 - 1/m)^m", scalex=False, **GUIDE)
    reach = max(0.02, 1.2 * max(abs(share - expected) for share in measured))
    plot.axes.set_ylim(expected - reach, expected + reach)
    caption = (
        f"Measured: {measured[-1]:.4f}. A bootstrap sample of m = {rows:,} rows is expected to "
        f"leave out (1 - 1/m)^m = {expected:.4f} of them."
    )
    yield plot.chart(problem, "out-of-bag-share", "Out-of-bag share", caption)


def _against_trees(trees: Sequence[int], y_label: str) -> Plot:
    plot = Plot("trees (log scale)", y_label)
    last = trees[-1]
    ticks = [count for count in trees[:: 1 if last < 1000 else 3] if count <= last / 1.9] + [last]
    plot.axes.set_xticks(np.log(ticks), [f"{tick:,}" for tick in ticks])
    return plot


def _numbers(stored: Sequence[float | None]) -> np.ndarray:
    """Null becomes NaN, which leaves a gap in a line."""
    return np.array(stored, dtype=float)
