"""What a model's predictions depend on, as plain values."""

from dataclasses import dataclass, field

from runner._records import Score


@dataclass(frozen=True)
class Importance:
    """How much worse the metric gets when these columns are shuffled, with a 95% interval."""

    columns: list[str]
    mean: Score
    low: Score
    high: Score


@dataclass(frozen=True)
class Dependence:
    """The mean prediction when every row is given each of some values of one column.

    `means` has a list for each class, or one for a regression. `places` are the values as numbers,
    where they are numbers or dates.
    """

    column: str
    labels: list[str]
    places: list[float] | None
    means: list[list[Score]]


@dataclass(frozen=True)
class Explanation:
    """`importances` has each input column, the largest first, and NaN where none was measured.

    `related` has sets of columns that were shuffled together. `rows` counts the test rows used.
    """

    splits: int
    rows: int
    importances: list[Importance]
    related: list[Importance] = field(default_factory=list)
    dependences: list[Dependence] = field(default_factory=list)
