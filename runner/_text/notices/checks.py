"""The sentences of the Notices about the checks."""

from runner._keys import spell
from runner._wording import counted, quote

_FLATTERED = (
    "say more about each other than about the rest, so random splits flatter a model that is to "
    "predict later rows"
)


def few_positives(label: str, *, rows: int) -> str:
    return (
        f"The class {quote(label)} has only {counted(rows, 'row')}, too few to say how well a "
        "model finds it or which model is better; collect more."
    )


def imbalance(_: str, *, largest: float, smallest: float) -> str:
    return (
        f"The classes are imbalanced (the largest is {largest:.0%} of the rows, the smallest "
        f"{smallest:.1%}), so accuracy can hide a model that misses the rare one; try "
        "metric=balanced_accuracy."
    )


def duplicates(_: str, *, share: float, grouped: bool) -> str:
    remedy = "give them one value in a column, and use split=group split.column=THAT_COLUMN"
    if grouped:
        remedy = "put them in one group"
    return (
        f"{share:.0%} of the test rows have a duplicate among the training rows, which flatters "
        f"the scores if they are the same record; remove the copies, or {remedy}."
    )


def leak(column: str, *, remedy: str) -> str:
    return (
        f"The column {column} alone nearly gives the target away; if it is not known before the "
        f"outcome it is a leak, so leave it out with {remedy}."
    )


def time(column: str, *, remedy: str) -> str:
    if column:
        return f"Rows that are close in column {column} {_FLATTERED}; use {remedy}."
    remedy = f"use {remedy}" if remedy else ""
    remedy = remedy or "add a column of times and use split=time split.column=THAT_COLUMN"
    return f"Rows that are close in the file {_FLATTERED}; if it is in order of time, {remedy}."


def groups(column: str, *, remedy: str = "", share: float = 0.0) -> str:
    if column:
        return (
            f"Rows with the same value in column {column} seem to be about one subject. Random "
            "splits test on subjects that were trained on, which flatters the scores; "
            f"use {remedy}."
        )
    return (
        f"{share:.0%} of the rows have a near copy with a like target, as repeated measurements of "
        "one subject do. Random splits part them, which flatters the scores; add a column that "
        "names the subject, and use split=group split.column=THAT_COLUMN."
    )


def no_positives(candidate: str, *, label: str, never: bool, metric: str) -> str:
    remedy = "class_weight=balanced or decision.threshold=auto"
    if metric == "accuracy":
        remedy = f"metric=balanced_accuracy with {remedy}"
    how_often, whom = ("never", "nobody") if never else ("hardly ever", "next to nobody")
    return (
        f"{candidate} {how_often} predicts {quote(label)}, so it flags {whom}, whatever its "
        f"{metric}; try {remedy}."
    )


def autocorrelation(_: str, *, many_windows: bool) -> str:
    remedy = "raise split.test_size or use a longer history"
    if many_windows:
        remedy = f"lower split.repeats, {remedy}"
    return (
        "Good and bad spells last nearly as long as a test window, so the intervals are too narrow "
        f"and an equal candidate is too often called worse; {remedy}."
    )


def baseline(_: str, *, has_classes: bool) -> str:
    guess = "the majority class" if has_classes else "the mean"
    return (
        f"The model is no better than the baseline of always predicting {guess}, as far as this "
        "data can tell; try other columns, other models or more rows."
    )


def edge(key: str, *, value: float, is_largest: bool) -> str:
    return (
        f"The best {key}, {spell(value)}, is at the edge of the grid; add "
        f"{'larger' if is_largest else 'smaller'} values to see whether the score improves further."
    )


def gap(candidate: str, *, metric: str, train: float, test: float, remedy: str) -> str:
    return (
        f"{candidate} has a large train-test gap ({metric} {train:.3g} on training rows, "
        f"{test:.3g} on test rows) and its answers change from split to split, a sign of "
        f"overfitting; try {remedy} or more rows."
    )


def class_weight(candidates: str, *, metric: str | None) -> str:
    harm = f"which worsens {metric}" if metric else "so the saved model's are no real chances"
    return (
        f"class_weight distorts the probabilities of {candidates}, {harm}; add "
        "decision.calibrate=true, or use decision.threshold=auto in its place."
    )


def convergence(candidates: str, *, reason: str) -> str:
    return f"{candidates} did not converge. {reason}".strip()
