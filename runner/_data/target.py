"""The target column: its task, its classes and the rows that have none."""

import re
from dataclasses import dataclass, replace

import numpy as np

from runner._data.columns import extremes, recognise
from runner._data.identifiers import labels_identify_rows, name_words, numbers_identify_rows
from runner._data.schema import InputColumn, LabelType
from runner._data.sentinels import SURELY_MISSING, far_off_numbers
from runner._data.typos import strays_beside_two_classes, without_typos
from runner._data.values.categories import (
    code_table,
    find_label,
    missing_labels,
    read_categories,
    wordlike_markers,
)
from runner._data.values.kinds import Kind, infer_kind
from runner._data.values.numbers import read_numbers
from runner._data.values.truth import negates, plain_positive
from runner._errors import DataError, did_you_mean
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import USUAL_MARKERS, clean
from runner._io.options import Task
from runner._notices import Notice, Private
from runner._wording import abridge, counted, list_setting, quote

MAX_CLASSES = 1000
_SURELY_CLASSES = 5  # distinct whole numbers
_PROBABLY_CLASSES = 20
_MOST_CODES = 200
_DASHES = ("-", "--", "–", "—")
_MOST_NAMED = 10  # classes in a remedy
_MANY_MARKED = 0.08  # of the rows; from here on, a marker such as NA may well be a real value
_VALUES_OF_A_COUNT = 8
_THIN_END, _THIN_END_OF_MANY = 0.05, 0.25  # a count's largest value, as a share of its commonest
_COUNT_WORDS = {
    "n",
    "num",
    "number",
    "count",
    "counts",
    "claims",
    "visits",
    "events",
    "times",
    "freq",
}
_CLASS_WORDS = {
    "class",
    "label",
    "type",
    "category",
    "code",
    "species",
    "digit",
    "cluster",
    "group",
}


@dataclass(frozen=True)
class Target:
    """The target column, read."""

    column: InputColumn
    task: Task
    values: np.ndarray  # float64 codes or numbers; NaN where a row has no target
    warnings: tuple[Notice, ...] = ()
    classes: tuple[str, ...] = ()
    positive: int | None = None
    label_type: LabelType = "float"
    stops: tuple[str, ...] = ()
    may_be_codes: bool = False  # whole numbers that only the features can show to be classes


def read_target(column: RawColumn, *, as_labels: bool, as_numbers: bool, typed: bool) -> Target:
    """The target. The `as_` flags say how it was declared; a `typed` source tells 1 from "1"."""
    task = column.options.task
    if task == "classification" or (as_labels and task is None):
        return _read_classes(column, typed)
    kind = replace(infer_kind(column), is_declared=column.reference in column.options.numeric)
    if task == "regression":
        return _read_amounts(column, kind)
    if kind.name == "number" and not as_numbers and recognise(column, False).code_sign:
        return _read_classes(column, typed)
    if kind.name == "date":
        raise DataError(
            f"The target {column.title} holds dates. Choose another dataset.target, or add "
            "dataset.task=classification if each date is a class."
        )
    # A few labels such as '1 star' and '2 star', or '1' and '-', are classes.
    if kind.name in ("category", "text") or (
        not column.holds_numbers and _few_labels(column, kind)
    ):
        return _read_classes(column, typed)
    return _read_either(column, kind, typed)


def missing_target_warning(column: RawColumn, missing: np.ndarray) -> list[Notice]:
    """A Notice of the rows that are left out for want of a target, if there are any."""
    if not missing.any():
        return []
    first = column.locate(int(missing.argmax()))
    return [column.notice("rows_without_target", rows=int(missing.sum()), first=first)]


def marked_target_stops(column: RawColumn, target: Target) -> list[str]:
    """A stop if many rows would be lost to a word or a dash that may be a real value."""
    if column.holds_numbers or column.options.missing is not None:
        return []
    lost = np.bincount(
        column.cells.codes[np.isnan(target.values)], minlength=len(column.cells.texts)
    )
    for text, rows in zip(column.cells.texts, lost.tolist(), strict=True):
        if rows < max(_MANY_MARKED * len(target.values), 3) or text in ("", "?"):
            continue
        if target.task == "classification":
            meaning, remedy = "a class", '"dataset.missing=[]"'
            remedy += " dataset.task=classification" if text not in USUAL_MARKERS else ""
        elif text in _DASHES:
            meaning, remedy = "zero", '"dataset.missing=[]"'
        else:
            continue
        return [
            f"The target {column.title} is {quote(text)} in {counted(rows, 'row')}. "
            f"Add {remedy} if "
            f"that is {meaning}, or {list_setting('missing', [text])} to leave those rows out."
        ]
    return []


def as_codes(column: RawColumn, typed: bool) -> Target:
    """The target as classes, since the features showed that its numbers have no order."""
    target = _read_classes(column, typed)
    notice = column.notice("task_guessed", distinct=len(target.classes), task="classification")
    return replace(target, warnings=(*target.warnings, notice))


def _few_labels(column: RawColumn, kind: Kind) -> bool:
    labels = int(np.count_nonzero(~missing_labels(column)))
    return labels <= (_SURELY_CLASSES if kind.unit else 2)


def _read_either(column: RawColumn, kind: Kind, typed: bool) -> Target:
    """A target of numbers, which may be amounts or the names of classes."""
    amounts = _read_amounts(column, kind)
    present = amounts.values[~np.isnan(amounts.values)]
    distinct = len(np.unique(present))
    if distinct > 2 and (present % 1).any():
        return amounts
    if numbers_identify_rows(column, amounts.values):
        raise DataError(
            f"The target {column.title} looks like an identifier: it numbers the rows. Choose "
            "another dataset.target, or add dataset.task=regression to predict it anyway."
        )
    few = distinct <= 2 or (distinct <= _PROBABLY_CLASSES and 2 * distinct <= len(present))
    is_named_class = bool(name_words(column.name) & _CLASS_WORDS)
    is_dense = distinct <= _MOST_CODES and np.ptp(present) < 1.2 * distinct <= len(present) / 3
    if few:
        is_classes = distinct <= 2 or is_named_class or not _is_count(column, present)
    else:
        is_classes = is_named_class and is_dense
    # Classes may be numbered by their size, and then thin out as a count does.
    target = replace(amounts, may_be_codes=bool(is_dense and not _is_named_count(column)))
    if is_classes:
        # A cell such as "-" is missing among numbers, and must not come back as a class.
        blanked = column.values.where(~np.isnan(amounts.values))
        has_gaps = len(present) < len(blanked)
        target = _read_classes(replace(column, values=blanked) if has_gaps else column, typed)
    if (
        (is_classes and distinct <= _SURELY_CLASSES)
        or distinct > _MOST_CODES
        or column.options.exposure
    ):
        return target
    notice = column.notice("task_guessed", distinct=distinct, task=target.task)
    return replace(target, warnings=(*target.warnings, notice))


def _is_count(column: RawColumn, values: np.ndarray) -> bool:
    """Whether a few whole numbers count events: they start at 0 or 1, and thin out."""
    if values.min() not in (0, 1):
        return False
    if _is_named_count(column):
        return True
    rows = np.unique(values, return_counts=True)[1]
    if values.min() == 1 and rows.argmax() and len(rows) < _VALUES_OF_A_COUNT:  # as ratings do
        return False
    tail = rows[rows.argmax() :]
    last_share = _THIN_END if len(rows) <= _SURELY_CLASSES else _THIN_END_OF_MANY
    thins_out = (tail[1:] <= tail[:-1] + 2).all() and rows[-1] <= last_share * rows.max()
    return bool(len(tail) > 3 and thins_out)


def _is_named_count(column: RawColumn) -> bool:
    is_named = name_words(column.name) & _COUNT_WORDS or column.name.casefold().startswith("num")
    return bool(is_named) or column.options.exposure is not None


def _read_amounts(column: RawColumn, kind: Kind) -> Target:
    try:
        numbers = read_numbers(column, kind.unit)
    except DataError as error:
        if kind.name == "number":
            raise
        raise DataError(
            f"dataset.task=regression needs numbers, but the target {column.title} holds "
            f"{abridge(map(quote, filter(None, column.cells.texts)), 3)}. Remove dataset.task, "
            "or choose another dataset.target."
        ) from error
    values = numbers.values
    if column.options.missing is not None and not column.holds_numbers:
        # An accountant's dash is zero, unless dataset.missing lists it.
        dashes = np.isin(column.cells.texts, _DASHES) & ~column.marked(column.options.missing)
        values = np.where(dashes[column.cells.codes], 0.0, values)
    low, high = extremes(values)
    if np.isnan(low):
        raise _no_values(column)
    if low == high:
        raise _one_value(column, f"{low:g}")
    described = replace(numbers.describe(column), had_missing=False)
    target = Target(described, "regression", values)
    codes = () if kind.is_declared else far_off_numbers(values, low, high)
    if not codes:
        return target
    spelled = [f"{code:.15g}" for code in codes]
    target = replace(target, values=np.where(np.isin(values, codes), np.nan, values))
    if max(codes) <= SURELY_MISSING:
        notice = column.notice("codes_read_as_missing", codes=spelled)
        return replace(target, column=replace(described, markers=codes), warnings=(notice,))
    stop = (
        f"The target {column.title} has {' and '.join(spelled)}, far from its other values. Add "
        f'"dataset.missing=[{",".join(spelled)}]" if that means missing, or '
        f"{column.setting('numeric')} if it is real."
    )
    return replace(target, stops=(stop,))


def _read_classes(column: RawColumn, typed: bool) -> Target:
    _refuse_too_many_classes(column)
    categories = without_typos(column, read_categories(column))
    classes, codes = categories.labels, categories.codes
    if not classes:
        raise _no_values(column)
    if len(classes) == 1:
        raise _one_value(column, classes[0])
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    warnings = list(categories.warnings)
    label_type = _label_type(column, classes, typed)
    lone, stops = [classes[code] for code in np.flatnonzero(counts == 1)], []
    if strays := strays_beside_two_classes(classes, counts) if not column.options.task else []:
        rows = counted(int(sum(counts[classes.index(label)] for label in strays)), "row")
        stops.append(
            f"The target {column.title} has two classes, and {rows} of "
            f"{abridge(map(quote, strays))}. Correct that, add "
            f"{list_setting('missing', strays[:_MOST_NAMED])} to leave it out, or add "
            "dataset.task=classification if it is a class."
        )
    elif lone:
        are_numbers = label_type in ("integer", "float") and len(classes) > 2
        warnings.append(
            column.notice("lone_classes", labels=list(map(Private, lone)), are_numbers=are_numbers)
        )
    positive = plain_positive(classes, counts) if len(classes) == 2 else None
    if positive is not None and negates(classes[positive], classes[1 - positive]):
        positive = 1 - positive
    return Target(
        column=InputColumn(column.name, "category", column.position),
        task="classification",
        values=codes,
        warnings=tuple(warnings),
        classes=classes,
        positive=positive,
        label_type=label_type,
        stops=tuple(stops),
    )


def choose_positive(column: RawColumn, target: Target) -> int | None:
    """Return the positive class's code: that of dataset.positive, or the target's own."""
    wanted = column.options.positive
    if wanted is None:
        return target.positive
    if len(target.classes) != 2:
        found = f"has {len(target.classes)}" if target.classes else "is a regression target"
        raise DataError(
            f"dataset.positive applies to two classes, but {column.title} {found}. Remove it."
        )
    if (code := find_label(clean(str(wanted)), code_table(target.classes))) >= 0:
        return code
    raise DataError(
        f"dataset.positive={wanted} is not a class of {column.title}."
        f"{did_you_mean(str(wanted), target.classes)} Its classes are "
        f"{' and '.join(map(quote, target.classes))}."
    )


def _label_type(column: RawColumn, classes: tuple[str, ...], typed: bool) -> LabelType:
    cells = column.cells.originals
    if typed and any(isinstance(cell, str) for cell in cells):
        return "text"
    if classes == ("False", "True"):
        return "boolean"
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in classes):
        return "float" if typed and any(isinstance(cell, float) for cell in cells) else "integer"
    if all(re.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]*[1-9])?", label) for label in classes):
        return "float"
    return "text"


def _refuse_too_many_classes(column: RawColumn) -> None:
    distinct = np.count_nonzero(~missing_labels(column))
    if distinct > MAX_CLASSES:
        problem = f"and the limit is {MAX_CLASSES:,} classes"
    elif distinct > _PROBABLY_CLASSES and not column.options.task and labels_identify_rows(column):
        problem = "so it looks like an identifier or free text"
    else:
        return
    raise DataError(
        f"The target {column.title} has {distinct:,} distinct values in "
        f"{counted(len(column.values), 'row')}, {problem}. Choose another dataset.target, or "
        "use dataset.task=regression if it holds amounts."
    )


def _no_values(column: RawColumn) -> DataError:
    return DataError(f"The target {column.title} is empty. Choose another dataset.target.")


def _one_value(column: RawColumn, value: str) -> DataError:
    remedy = "Choose another dataset.target, or add rows with other values"
    if markers := wordlike_markers(column):
        remedy = f'If {quote(markers[0])} is a real class, add "dataset.missing=[]"'
    return DataError(
        f"The target {column.title} has only one class or value, {quote(value)}, so there is "
        f"nothing to learn. {remedy}."
    )
