"""The sentences of the Notices about the checks."""

from runner._keys import spell
from runner._wording import counted, quote


def few_positives(label: str, *, rows: int) -> str:
    return (
        f"The class {quote(label)} has only {counted(rows, 'row')}, too few to say how well a "
        "model finds it or which model is better; collect more."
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


def baseline(rule: str) -> str:
    return (
        f"The model is no better than the baseline ({rule}), as far as this data can tell; try "
        "other columns, other models or more rows."
    )


def split_overruled(scheme: str, *, why: str, keys: str) -> str:
    return (
        f"As asked, split={scheme} treats the rows as independent, though {why}. So the scores "
        f"hold only for more rows of the same subjects and period; for new ones, use {keys}."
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


def convergence(candidates: str, *, reason: str) -> str:
    return f"{candidates} did not converge. {reason}".strip()
