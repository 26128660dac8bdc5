"""A Run's Candidates across its data sets: the table of their scores, their ranks and the words."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from runner._evaluation.comparison import SIGNIFICANCE
from runner._evaluation.metrics import Metric
from runner._evaluation.ranks import RankComparison, compare_ranks
from runner._models.table import DEFAULT_MODELS
from runner._store.record import ProblemRecord, RunRecord
from runner._text.search_narration import best_of_each
from runner._wording import counted, listed


@dataclass(frozen=True)
class AcrossDatasets:
    """`scores` is data sets by Candidates, NaN where one has none. `metrics` is by data set.

    Problems that share a data set, as with swept seeds, are one piece of evidence: their mean.
    """

    scores: pd.DataFrame
    metrics: list[Metric]
    averaged: bool
    spreads: pd.DataFrame  # the standard deviations over Splits
    splits: list[int]  # by data set

    @cached_property
    def ranked(self) -> list[str]:
        """The Candidates that have a score on every data set."""
        return list(self.scores.dropna(axis="columns"))

    @cached_property
    def merits(self) -> pd.DataFrame:
        """The scores, turned so that higher is better."""
        signs = [1 if metric.higher_is_better else -1 for metric in self.metrics]
        return self.scores.mul(signs, axis="index")

    @cached_property
    def comparison(self) -> RankComparison | None:
        if len(self.ranked) < 2:
            return None
        has_units = np.array([metric.in_target_units for metric in self.metrics])
        return compare_ranks(self.merits[self.ranked].to_numpy(), has_units)

    def ranks_frame(self) -> pd.DataFrame:
        """A row for each ranked Candidate, best first, as in ranks.csv."""
        found, rows = self.comparison, []
        if found:
            verdicts, p_values = found.verdicts, found.p_values[found.order[0]]
            rows = [
                (self.ranked[i], found.mean_ranks[i], verdicts[i], p_values[i]) for i in found.order
            ]
        return pd.DataFrame(rows, columns=["candidate", "mean_rank", "verdict", "p_value"])

    def headline(self) -> str:
        across = f"across {len(self.scores):,} data sets"
        if not (found := self.comparison):
            return f"There are no ranks {across}: they need two candidates with a score on each."
        best = found.order[0]
        level = np.flatnonzero(found.mean_ranks == found.mean_ranks[best])
        leaders = listed([self.ranked[index] for index in level])
        return f"Best mean rank {across}: {leaders} ({found.mean_ranks[best]:.2f})"

    def explanation(self) -> list[str]:
        said = [self._certainty(self.comparison)] if self.comparison else []
        if unranked := [name for name in self.scores if name not in self.ranked]:
            said.append(f"Not ranked, for lack of a score on some data set: {listed(unranked)}.")
        if self.averaged:
            said.append("A data set that was split in several ways counts once, with its mean.")
        return said

    def _certainty(self, found: RankComparison) -> str:
        friedman = f"Friedman's test, p {spell_p(found.friedman_p, '= ')}"
        if found.datasets < found.datasets_needed:
            needed = (
                f"among {len(self.ranked):,} candidates, even one that always wins needs "
                f"{found.datasets_needed} to show it"
            )
            if found.friedman_p < SIGNIFICANCE:
                return (
                    f"The ranks differ by more than chance ({friedman}). Saying which pairs "
                    f"differ takes more data sets: {needed}."
                )
            return f"There are too few data sets to tell: {needed}."
        if found.friedman_p >= SIGNIFICANCE:
            return f"The ranks differ no more than chance allows ({friedman})."
        worse, others = found.verdicts.count("worse"), len(self.ranked) - 1
        return (
            f"The ranks differ by more than chance ({friedman}). Wilcoxon tests with Holm's "
            f"correction show the best to beat {worse or 'none'} of {counted(others, 'other')}."
        )


def across_datasets(run: RunRecord) -> AcrossDatasets | None:
    """None for a Run with one data set."""
    by_dataset: dict[str, list[ProblemRecord]] = {}
    for problem in run.problems:
        targets = {p.target for p in run.problems if p.dataset == problem.dataset}
        name = problem.dataset + (f" ({problem.target})" if len(targets) > 1 else "")
        by_dataset.setdefault(name, []).append(problem)
    if len(by_dataset) < 2:
        return None
    means, spreads = (
        {
            name: pd.DataFrame(_scores(p, kind) for p in problems).mean(skipna=False)
            for name, problems in by_dataset.items()
        }
        for kind in ("means", "stds")
    )
    splits = [problems[0].split["count"] for problems in by_dataset.values()]
    order = list(dict.fromkeys(name for own in means.values() for name in own.index))
    metrics = [first.user_metrics.metric(first.metric) for first, *_ in by_dataset.values()]
    return AcrossDatasets(
        pd.DataFrame(means).T[order],
        metrics,
        len(means) < len(run.problems),
        pd.DataFrame(spreads).T[order],
        splits,
    )


def _scores(problem: ProblemRecord, kind: str) -> dict[str, float]:
    """By Candidate. A search draws new settings on each data set, so there by each model's best."""
    if problem.is_sampled:
        named = {
            "linear" if c.model in DEFAULT_MODELS.values() else c.model: c
            for c in best_of_each(problem)
        }
    else:
        named = {
            c.name: c for c in sorted(problem.candidates, key=lambda candidate: candidate.position)
        }
    return {
        name: getattr(c, kind)[problem.metric] if c.is_judged else math.nan
        for name, c in named.items()
    }


def spell_p(p: float, equals: str = "") -> str:
    """A p-value as people read it."""
    if math.isnan(p):
        return "-"
    return ("< 0.001" if equals else "<0.001") if p < 0.001 else f"{equals}{p:.3f}"
