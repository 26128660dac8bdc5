"""What `check` found, in words."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from runner._wording import counted, estimate, rounded

if TYPE_CHECKING:
    from runner._pipeline.check import Check


_UNTESTED = {
    "no_target": "the rows have no target",
    "few_rows": "too few new rows have the target",
    "undefined": "it is undefined on these rows",
}


def check_headline(found: Check) -> str:
    """Whether the model holds."""
    reasons = {
        "drift": "columns that it relies on have drifted",
        "score": "its score is worse than promised",
        "total": "its predictions do not add up to what was observed",
        "labels": "every row has the same class, which the model does not expect",
        "challenger": f"it is worse than {found.against}",
    }
    if found.failures:
        return f"Failed: {' and '.join(reasons[code] for code in found.failures)}."
    if found.score is None or math.isnan(found.score.reference):
        return f"Passed: the {counted(found.rows, 'row')} of {found.table} are like training's."
    return f"Passed: the model holds on the {counted(found.rows, 'row')} of {found.table}."


def check_sentences(found: Check) -> Iterator[str]:
    """The tests of the score, and whether any column has drifted."""
    if (tested := found.score) is None:
        yield f"The score was not tested: {_UNTESTED[str(found.untested)]}."
    else:
        score = (
            f"On {counted(tested.rows, 'row')} the {tested.metric} is "
            f"{estimate(tested.score, tested.low, tested.high)}"
        )
        words = {"tied": "in line with", "worse": "worse than", "better": "better than"}
        if math.isnan(tested.reference):
            yield f"{score}. There is no promise to hold it against."
        else:
            yield (
                f"{score}, {words[tested.verdict]} the promised "
                f"{rounded(tested.reference, tested.high - tested.low)}."
            )
    if totals := found.totals:
        yield (
            f"In all it predicts {totals.predicted:,.0f}, and {totals.observed:,.0f} was observed."
        )
    if compared := found.comparison:
        words = {
            "tied": "The data cannot tell them apart",
            "worse": "This one is worse",
            "better": "This one is better",
        }
        other = rounded(compared.reference, (compared.high - compared.low) / 10)
        own = rounded(compared.score, (compared.high - compared.low) / 10)
        yield (
            f"On the same rows the {compared.metric} of {found.against} is {other}, against {own}. "
            f"{words[compared.verdict]}."
        )
    if not found.drift:
        yield "No column has drifted."


def drift_table(found: Check) -> tuple[list[str], list[list[str]]]:
    """The header and rows of the drifted columns, with the largest effect first."""
    rows = []
    for drift in found.drift:
        harmless = "expected" if drift.is_expected else "minor"
        verdict = "fails" if drift.fails(found.drift_limit) else harmless
        effect = f"{drift.effect:.0%}" if math.isfinite(drift.effect) else "not known"
        rows.append([drift.column, drift.was, drift.now, effect, verdict])
    return ["drifted column", "in training", "now", "effect", ""], rows


EFFECT_NOTE = (
    "The effect is how far the drift moves the predictions, as a share of their usual spread."
)
