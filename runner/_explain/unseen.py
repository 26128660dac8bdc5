"""The score on values of a category that training has not seen, such as a new product or suburb."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from runner._data.dataset import Dataset
from runner._data.identifiers import TIME_WORDS, name_words
from runner._data.levels import level_effects
from runner._evaluation.design import TestDesign
from runner._execution.deciding import final_rule
from runner._execution.plan import fit_seed
from runner._execution.results import Results
from runner._explain.explanation import Importance, UnseenScore
from runner._models.fitted import fit_candidate
from runner._predictions import Predictions

_FEWEST_VALUES = 10
_MAIN_SHARE = 0.3  # of the largest importance
_PARTS = 3
_CYCLES = TIME_WORDS | {"hr", "mnth", "mon", "weekday"}  # these have no new values


def unseen_scores(
    results: Results, position: int, design: TestDesign, drivers: Sequence[Importance], threads: int
) -> list[UnseenScore]:
    """For the main driver that is such a category, if there is one.

    The values are dealt into parts. Each part's test rows get a fit without its values.
    """
    problem = results.problem
    position = next(iter(results.members.get(position, [position])))  # an ensemble's heaviest
    candidate = results.candidates[position]
    dataset = candidate.preparation.view(problem.dataset)
    main = [d.columns[0] for d in drivers if d.mean >= _MAIN_SHARE * drivers[0].mean]
    column = next((name for name in main if _has_many_values(dataset, name)), None)
    if column is None or len(dataset.schema.inputs) < 2:
        return []
    codes = pd.factorize(
        dataset.features[:, dataset.schema.first_features[column]], use_na_sentinel=False
    )[0]
    parts = (np.random.default_rng(design.seed).permutation(codes.max() + 1) % _PARTS)[codes]
    sizes = [len(split.train) for split in problem.splits]
    number = int(np.argmax(sizes)) if design.scheme.unit == "time" else 0
    split, rows, predictions = problem.splits[number], [], []
    rule = final_rule(problem, candidate.decision, results.undecided(position))
    candidate = replace(candidate, decision=rule)
    # A search has kept no time for more than one fit.
    for part in range(1 if candidate.origin else _PARTS):
        train, test = split.train[parts[split.train] != part], split.test[parts[split.test] == part]
        if len(test) and len(np.unique(dataset.target[train])) > 1:
            fitted = fit_candidate(
                dataset, train, candidate, fit_seed(design.seed, number), threads
            )
            rows.append(test)
            predictions.append(fitted.predict(dataset.inputs.take(test), threads))
    if not rows:
        return []
    tested = np.concatenate(rows)
    known = results.predictions(position)[number][np.searchsorted(split.test, tested)]
    return [
        UnseenScore(
            column,
            design.score(tested, Predictions.concatenate(predictions)),
            design.score(tested, known),
        )
    ]


def _has_many_values(dataset: Dataset, name: str) -> bool:
    column = next((column for column in dataset.schema.inputs if column.name == name), None)
    if column is None:
        return False
    index = dataset.schema.first_features[name]
    if column.kind == "category":
        return (
            len(dataset.schema.features[index].categories) >= _FEWEST_VALUES
            and not name_words(name) & _CYCLES
        )
    if not column.may_be_codes or name_words(name) & _CYCLES:
        return False
    if pd.Series(dataset.features[:, index]).value_counts(normalize=True).max() > 0.5:
        return False  # an amount that is mostly zero
    signal = pd.Series(dataset.target).rank(pct=True).to_numpy()[:, None]
    effects = level_effects(dataset.features[:, index], signal)
    return effects.levels >= 2 * _FEWEST_VALUES and effects.jumps > 0.3 * effects.total
