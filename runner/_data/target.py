"""The target column: its task, its classes and the rows that have none."""

import re
from dataclasses import dataclass, replace

import numpy as np

from runner._data.identifiers import labels_identify_rows, numbers_identify_rows
from runner._data.schema import InputColumn, LabelType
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
from runner._io.cells.codes import code_sign
from runner._io.cells.raw_column import RawColumn
from runner._io.cells.text import clean
from runner._io.options import Task
from runner._wording import abridge, counted, list_setting, quote

MAX_CLASSES = 1000
_SURELY_CLASSES = 5  # distinct whole numbers
_PROBABLY_CLASSES = 20
_MOST_NAMED = 10  # classes in a remedy


@dataclass(frozen=True)
class Target:
    column: InputColumn
    task: Task
    values: np.ndarray  # float64 codes or numbers; NaN where a row has no target
    warnings: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    positive: int | None = None
    label_type: LabelType = "float"


def read_target(column: RawColumn, *, as_labels: bool, as_numbers: bool, typed: bool) -> Target:
    """The target. The `as_` flags say how it was declared; a `typed` source tells 1 from "1"."""
    task = column.options.task
    if task == "classification" or (as_labels and task is None):
        return _read_classes(column, typed)
    kind = infer_kind(column)
    if task == "regression":
        return _read_amounts(column, kind)
    if kind.name == "number" and not as_numbers and code_sign(column):
        return _read_classes(column, typed)
    if kind.name == "date":
        raise DataError(
            f"The target {column.title} holds dates. Choose another dataset.target, or add "
            "dataset.task=classification if each date is a class."
        )
    # A few labels such as '1 star' and '2 star', or '1' and '-', are classes.
    if kind.name == "category" or (not column.holds_numbers and _few_labels(column, kind)):
        return _read_classes(column, typed)
    return _read_either(column, kind, typed)


def missing_target_warning(column: RawColumn, missing: np.ndarray, task: Task) -> list[str]:
    if not missing.any():
        return []
    remedy = "fill the target in to use them"
    if task == "classification" and (markers := wordlike_markers(column)):
        remedy = f'add "dataset.missing=[]" if {quote(markers[0])} is a real class'
    elif task == "classification" and (words := _valueless_words(column, missing)):
        remedy = f"add dataset.task=classification if {quote(words[0])} is a real class"
    return [
        f"Left out {counted(int(missing.sum()), 'row')} with no value for the target "
        f"{column.title}, from {column.locate(int(missing.argmax()))}; {remedy}."
    ]


def _valueless_words(column: RawColumn, missing: np.ndarray) -> list[str]:
    """Cells such as 'none', which count as missing only because the others are numbers."""
    cells = np.setdiff1d(column.cells.codes[missing], np.flatnonzero(missing_labels(column)))
    return [column.cells.texts[cell] for cell in cells]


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
    target = amounts
    if few:
        # A cell such as "-" is missing among numbers, and must not come back as a class.
        blanked = column.values.where(~np.isnan(amounts.values))
        has_gaps = len(present) < len(blanked) and not column.holds_numbers
        target = _read_classes(replace(column, values=blanked) if has_gaps else column, typed)
        if distinct <= _SURELY_CLASSES:
            return target
    other = "regression" if few else "classification"
    if distinct > MAX_CLASSES:
        remedy = "that is too many for classes, so group them in the data if they are labels"
    else:
        remedy = f"add dataset.task={other} to treat them as {'amounts' if few else 'classes'}"
    warning = (
        f"The target {column.title} has {distinct:,} distinct whole numbers, and the task was "
        f"taken to be {target.task}; {remedy}."
    )
    return replace(target, warnings=(*target.warnings, warning))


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
    low, high = np.fmin.reduce(numbers.values), np.fmax.reduce(numbers.values)
    if np.isnan(low):
        raise _no_values(column)
    if low == high:
        raise _one_value(column, f"{low:g}")
    described = replace(numbers.describe(column), had_missing=False)
    return Target(described, "regression", numbers.values)


def _read_classes(column: RawColumn, typed: bool) -> Target:
    _refuse_too_many_classes(column)
    categories = read_categories(column)
    classes, codes = categories.labels, categories.codes
    if not classes:
        raise _no_values(column)
    if len(classes) == 1:
        raise _one_value(column, classes[0])
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    warnings = list(categories.warnings)
    label_type = _label_type(column, classes, typed)
    if lone := [classes[code] for code in np.flatnonzero(counts == 1)]:
        remedy = "add rows"
        if label_type in ("integer", "float") and len(classes) > 2:
            remedy += ", or predict the number with dataset.task=regression"
        elif len(classes) - len(lone) > 1 and len(lone) <= _MOST_NAMED:
            missing = list_setting("missing", [*(column.options.missing or ()), *lone])
            remedy += f", or read it as missing with {missing}"
        warnings.append(
            f"The target has only one row of {'class' if len(lone) == 1 else 'each of the classes'}"
            f" {abridge(map(quote, lone))}, too few both to learn and to test; {remedy}."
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
    )


def choose_positive(column: RawColumn, target: Target) -> int | None:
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
