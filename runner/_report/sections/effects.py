"""The saved linear model's coefficients, or what another model's own fits say of its columns."""

from collections.abc import Iterator, Mapping

import pandas as pd

from runner._execution.candidate_record import CandidateRecord
from runner._report.abridging import fitted, joined
from runner._report.elements import Block, Paragraph, Row, Span, Table
from runner._report.sections.importance import bars
from runner._store.coefficients import INTERCEPT, coefficients_frame
from runner._store.record import ProblemRecord, RunRecord
from runner._store.shared import RARE_LABEL
from runner._store.tables import Tables
from runner._wording import abridge, counted, figure, interval

_MOST_EFFECTS, _MOST_INTERCEPTS = 15, 4
_MOST_DROPPED = 30
_ROOM = {"column": 70, "class": 24}
_NO_CAUSE = "Columns that are correlated share their effect, and none of it shows a cause."


def effects(run: RunRecord, problem: ProblemRecord) -> Iterator[Block]:
    """The saved model's coefficients if it has any, and else the effects over the Splits."""
    tables = Tables(run.problem_folder(problem))
    rare = tables.rare_labels()
    saved = coefficients_frame(run.model_folder(problem)) if problem.saved_model else None
    if saved is not None:
        yield from _coefficients(problem, _without_rare_labels(saved, problem, rare))
    elif (stored := tables.effects()) is not None and stored["mean"].notna().any():
        stored = _without_rare_labels(stored.dropna(subset="mean"), problem, rare)
        yield _over_splits(problem, problem.candidate(problem.explained), stored)


def _without_rare_labels(
    effects: pd.DataFrame, problem: ProblemRecord, rare: Mapping[str, list[str]]
) -> pd.DataFrame:
    names = {f"{c} = {label}": f"{c} = {RARE_LABEL}" for c in rare for label in rare[c]}
    effects = effects.assign(column=[names.get(name, name) for name in effects["column"]])
    if "class" in effects:
        is_rare = effects["class"].isin(rare.get(problem.target, ()))
        effects["class"] = effects["class"].mask(is_rare, RARE_LABEL)
    return effects


def _coefficients(problem: ProblemRecord, saved: pd.DataFrame) -> Iterator[Block]:
    candidate = problem.candidate(problem.saved_model)
    is_intercept = saved["column"] == INTERCEPT
    slopes = saved[~is_intercept]
    drops = candidate.model_class.drops_columns(candidate.settings)
    kept = slopes[slopes["coefficient"] != 0] if drops else slopes
    size = "per_sd" if "per_sd" in saved else "coefficient"
    largest = kept.sort_values(size, key=abs, ascending=False, kind="stable")
    shown = largest.head(_MOST_EFFECTS)
    names = ["column", "class"] if "class" in saved else ["column"]
    numbers = {"coefficient": "coefficient", "odds_ratio": "odds ratio", "per_sd": "per deviation"}
    numbers |= {"relativity": "relativity", "relativity_low": "95% from", "relativity_high": "to"}
    numbers = {name: title for name, title in numbers.items() if name in saved}

    def cells(effect: Mapping[str, str | float]) -> list[str]:
        labels = [fitted(str(effect[name]), _ROOM[name]) for name in names]
        return labels + [
            "" if pd.isna(effect[name]) else figure(float(effect[name])) for name in numbers
        ]

    spans = bars([(value, value, value) for value in shown[size]]) if len(shown) else []
    rows = [
        Row(cells(effect), "negative" if effect[size] < 0 else "", span)
        for effect, span in zip(shown.to_dict("records"), spans, strict=True)
    ]
    for effect in saved[is_intercept].head(_MOST_INTERCEPTS).to_dict("records"):
        rows.append(Row(cells(effect), "aside"))
    caption = joined(
        "These are the saved model's own.",
        _meaning(problem, candidate),
        "A number rises by 1 in its own unit, and a category goes from no to yes.",
        "per_sd" in saved and "A rise by one standard deviation makes columns comparable.",
        "odds_ratio" in saved and "The odds are multiplied by the odds ratio.",
        "relativity" in saved and "The prediction is multiplied by the relativity.",
        _NO_CAUSE,
        len(shown) < len(kept) and f"Abridged to the largest {len(shown)} of {len(kept):,}.",
        "coefficients.csv has them all.",
    )
    numeric = range(len(names), len(names) + len(numbers))
    header = [*names, *numbers.values()]
    yield Table(header, rows, numeric, "Coefficients", caption, "effects compact")
    if drops:
        yield Paragraph(_dropped(slopes))


def _dropped(slopes: pd.DataFrame) -> str:
    """A column is dropped if its coefficient is 0 for every class."""
    is_used = (slopes["coefficient"] != 0).groupby(slopes["column"], sort=False).any()
    dropped = [fitted(name, _ROOM["column"]) for name in is_used.index[~is_used]]
    if not dropped:
        return f"The lasso dropped none of {counted(len(is_used), 'column')}."
    return (
        f"The lasso dropped {len(dropped):,} of {counted(len(is_used), 'column')}: "
        f"{abridge(dropped, _MOST_DROPPED)}. A dropped column may still matter, if one that was "
        "kept says the same."
    )


def _over_splits(problem: ProblemRecord, candidate: CandidateRecord, stored: pd.DataFrame) -> Table:
    shown = stored.sort_values("mean", key=abs, ascending=False, kind="stable").head(_MOST_EFFECTS)
    names = ["column", "class"] if (shown["class"] != "").any() else ["column"]
    spans: list[Span] = bars(shown[["low", "mean", "high"]].to_numpy().tolist())
    rows = []
    for effect, span in zip(shown.to_dict("records"), spans, strict=True):
        cells = [fitted(effect[name], _ROOM[name]) for name in names]
        cells += [figure(effect["mean"]), interval(effect["low"], effect["high"])]
        rows.append(Row(cells, "negative" if effect["mean"] < 0 else "", span))
    model = candidate.model_class
    step = "its standard deviation" if candidate.settings.get("standardize") else "1 in its unit"
    caption = joined(
        f"Of {candidate.name}, as fitted on the splits.",
        _meaning(problem, candidate),
        model.effects_are_slopes and f"A number rises by {step}.",
        _NO_CAUSE,
        len(shown) < len(stored) and f"Abridged to the largest {len(shown)} of {len(stored):,}.",
    )
    header = [*names, "mean", "range over splits"]
    return Table(header, rows, [len(names)], model.effects_title, caption, "effects compact")


def _meaning(problem: ProblemRecord, candidate: CandidateRecord) -> str:
    model = candidate.model_class
    return model.effects_meaning(candidate.settings, problem.positive, bool(problem.classes))
