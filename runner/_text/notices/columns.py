"""The sentences of the Notices about reading a table's columns and its target."""

from runner._wording import abridge, counted, list_setting, quote


def identifier_left_out(column: str, *, name: str | int) -> str:
    return _left_out(column, name, "an identifier")


def empty_left_out(column: str, *, name: str | int) -> str:
    return _left_out(column, name, "empty")


def constant_left_out(column: str, *, name: str | int) -> str:
    return _left_out(column, name, "constant")


def notes_left_out(column: str, *, name: str | int) -> str:
    return _left_out(column, name, "notes beside the table (it has no name and few values)")


def _left_out(column: str, name: str | int, reason: str) -> str:
    return f"Left out column {column} as {reason}; add {list_setting('keep', [name])} to use it."


def unit_removed(column: str, *, name: str | int, unit: str) -> str:
    how = "hours" if unit == "h:mm" else f"numbers, without its unit {quote(unit)}"
    return (
        f"Read column {column} as {how}; add {list_setting('categorical', [name])} if it "
        "holds categories."
    )


def several_units(column: str, *, name: str | int) -> str:
    return (
        f"Column {column} has amounts in several units, so the models get each cell's number and "
        "its unit; convert them to one unit if you can."
    )


def word_read_as_missing(column: str, *, name: str | int, cell: str, place: str) -> str:
    return (
        f"Column {column} has {quote(cell)} in {place}, which was read as missing; add "
        f"{list_setting('categorical', [name])} if it is a category like the numbers, or "
        f"{list_setting('missing', [cell])} to confirm."
    )


def word_among_numbers(column: str, *, name: str | int, cell: str, place: str) -> str:
    return (
        f"Column {column} has {quote(cell)} in {place} among its numbers, so it was read as "
        f"categories; add {list_setting('missing', [cell])} if that means missing, or "
        f"{list_setting('categorical', [name])} to confirm."
    )


def digits_read_as_categories(column: str, *, name: str | int, sign: str) -> str:
    return (
        f"Read column {column} as categories, since it has {sign}; add "
        f"{list_setting('numeric', [name])} if it holds amounts, or "
        f"{list_setting('categorical', [name])} to confirm."
    )


def codes_read_as_missing(column: str, *, name: str | int, codes: list[str]) -> str:
    return (
        f"Read {' and '.join(codes)}, far from the other values of column {column}, as missing; "
        f"add {list_setting('numeric', [name])} if it is a real value."
    )


def dates_read_as_missing(column: str, *, name: str | int, codes: list[str]) -> str:
    return f"Read {' and '.join(codes)}, far from the other dates of column {column}, as missing."


def century_chosen(column: str, *, name: str | int, years: tuple[int, int]) -> str:
    return (
        f"Read the two-digit years of column {column} as {years[0]} to {years[1]}; write them "
        "with four digits if that is wrong."
    )


def labels_read_as_missing(column: str, *, name: str | int, markers: list[str]) -> str:
    return (
        f"Read {abridge(map(quote, markers))} as missing among the categories of {column}; add "
        '"dataset.missing=[]" if that is a real category.'
    )


def marker_kept(column: str, *, name: str | int, markers: list[str]) -> str:
    return (
        f"Kept {abridge(map(quote, markers))} as a label in column {column}, since dataset.missing "
        f"does not list it; add {list_setting('missing', markers)} if it means missing."
    )


def spellings_merged(column: str, *, name: str | int, pairs: list[tuple[str, str]]) -> str:
    return (
        f"In column {column}, read {_read_as(pairs)}, since only case, spacing or a trailing dot "
        "differs; rename them in the data if they mean different things."
    )


def typos_corrected(column: str, *, name: str | int, pairs: list[tuple[str, str]]) -> str:
    return (
        f"In the target {column}, read {_read_as(pairs)}, taking it for a typing error; add "
        "dataset.task=classification if it is a class."
    )


def _read_as(pairs: list[tuple[str, str]]) -> str:
    return abridge((f"{quote(text)} as {quote(label)}" for text, label in pairs), 3)


def letters_in_both_cases(column: str, *, name: str | int, letters: list[str]) -> str:
    return (
        f"Column {column} has {counted(len(letters), 'letter')} in both cases, such as "
        f"'{letters[0]}' and '{letters[0].lower()}', kept apart; respell them in the data if they "
        "mean the same."
    )


def rows_without_target(column: str, *, name: str | int, rows: int, first: str) -> str:
    return (
        f"Left out {counted(rows, 'row')} with no value for the target {column}, from {first}; "
        "fill the target in to use them."
    )


def rows_without_weight(column: str, *, name: str | int, rows: int) -> str:
    return f"Left out {counted(rows, 'row')} in which {column} is 0, since they count for nothing."


def task_guessed(column: str, *, name: str | int, distinct: int, task: str) -> str:
    other, meaning = (
        ("regression", "amounts") if task == "classification" else ("classification", "classes")
    )
    return (
        f"The target {column} has {distinct:,} distinct whole numbers, and the task was taken to "
        f"be {task}; add dataset.task={other} to treat them as {meaning}."
    )


def lone_classes(column: str, *, name: str | int, labels: list[str], are_numbers: bool) -> str:
    which = "each of the classes" if labels[1:] else "class"
    remedy = ", or predict the number with dataset.task=regression" if are_numbers else ""
    return (
        f"The target has only one row of {which} {abridge(map(quote, labels))}, too few both to "
        f"learn and to test; add rows{remedy}."
    )


def empty_in_training(column: str, *, name: str) -> str:
    return (
        f"{column} is empty in the training rows of every split, so no score covers what the saved "
        f"model learns there; to leave that out, add {list_setting('drop', [name])}."
    )
