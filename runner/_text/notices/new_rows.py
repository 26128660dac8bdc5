"""The sentences of the Notices about rows that are given to a trained model."""

from runner._wording import counted, list_setting, quote


def other_size(column: str, *, table: str, median: float, usual: float) -> str:
    ratio = float(f"{max(median / usual, usual / median):.2g}")
    return (
        f"Column {column} is about {ratio:,g} times {'larger' if median > usual else 'smaller'} in "
        f"{table} than in training (typically {median:,.6g} against {usual:,.6g}); "
        "check that it is "
        "in the same unit."
    )


def other_unit(column: str, *, table: str, unit: str, rows: int, usual: str) -> str:
    return (
        f"Column {column} is in the unit {quote(unit)} in {counted(rows, 'row')} of {table}, where "
        f"training had {quote(usual) if usual else 'none'}, so they count as missing; convert them "
        "to the unit of training."
    )


def all_blank(column: str, *, table: str) -> str:
    return (
        f"Column {column} is blank in every row of {table}, unlike in training; check that "
        "it was exported."
    )


def other_labels(column: str, *, table: str, labels: list[str], usual: list[str], rows: int) -> str:
    return (
        f"Column {column} has unseen categories such as {', '.join(map(quote, labels))} in "
        f"{counted(rows, 'row')} of "
        f"{table}, where training had {', '.join(map(quote, usual))}; spell them as training did."
    )


def other_zone(column: str, *, table: str) -> str:
    return (
        f"Column {column} has another time zone offset in {table} than in training, which shifts "
        "its hours; write both alike."
    )


def new_code(column: str, *, table: str, value: str) -> str:
    return (
        f"Column {column} has {value} in {table}, far from all of training's values; if it means "
        f"missing, blank those cells or add {list_setting('missing', [value])}."
    )


def out_of_range(column: str, *, table: str, value: str, usual: tuple[float, float]) -> str:
    return (
        f"Column {column} has values such as {value} in {table}, where nearly all of training's "
        f"lay from {usual[0]:,.6g} to {usual[1]:,.6g}; check their unit, sign and coding."
    )


def unseen_labels(column: str, *, table: str, labels: list[str], rows: int) -> str:
    return (
        f"{column} has unseen categories in {counted(rows, 'row')} of {table} (such as "
        f"{', '.join(map(quote, labels))}); they count as missing."
    )


def newly_missing(column: str, *, table: str, rows: int) -> str:
    return (
        f"{column} is missing in {counted(rows, 'row')} of {table} but never was in training; "
        "linear models fill in the usual value, and trees follow the larger branch."
    )


def note_read_as_missing(column: str, *, name: str | int, cell: str, place: str) -> str:
    return (
        f"Column {column} has {quote(cell)} in {place}, a row without a target, and it was read as "
        "missing; delete the row if it is a note."
    )


def model_warned(_: str, *, warning: str) -> str:
    return warning


def unknown_classes(_: str, *, rows: int) -> str:
    return f"The scores count {counted(rows, 'row')} whose class training never saw as errors."


def rows_unscored(_: str, *, rows: int) -> str:
    return f"The scores leave out {counted(rows, 'row')} at the end of the file, to bound memory."


def training_rows_unscored(_: str, *, rows: int) -> str:
    return f"The scores leave out {counted(rows, 'row')} that a model was trained on."


def scores_unweighted(column: str) -> str:
    return f"These scores are not weighted, as the run's were; give every row a weight in {column}."
