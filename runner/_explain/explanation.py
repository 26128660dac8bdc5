"""What a model's predictions depend on, as plain values."""

from dataclasses import dataclass, field

from runner._records import Score

# The chance that an Explanation names any driver among columns that tell the model nothing.
FALSE_DRIVER_RATE = 0.025


@dataclass(frozen=True)
class Importance:
    """How much worse the metric gets when these columns are shuffled, with a 95% interval.

    `is_driver` says that chance does not explain it, given how many columns the table has.
    """

    columns: list[str]
    mean: Score
    low: Score
    high: Score
    is_driver: bool = False


@dataclass(frozen=True)
class Dependence:
    """The mean prediction and the `observed` mean target, in each band or category of one column.

    Each has a list for each class, or one for a regression. `places` are the bands' middles, for
    numbers and dates. A Run of release 1.1.0 has partial dependence, and nothing observed.
    """

    column: str
    labels: list[str]
    places: list[float] | None
    means: list[list[Score]]
    observed: list[list[Score]] | None = None


@dataclass(frozen=True)
class UnseenScore:
    """The score of some test rows whose value of a column is `unseen` in training, or `seen`."""

    column: str
    unseen: Score
    seen: Score


@dataclass(frozen=True)
class Explanation:
    """The permutation importances and dependences of the Candidate named `candidate`.

    `importances` has each input column, the largest first, and NaN where none was measured.
    `related` has sets of columns that were shuffled together. `rows` counts the test rows on which
    the leading columns were measured. If the others had fewer, `screening_rows` counts those.
    """

    splits: int
    rows: int
    importances: list[Importance]
    related: list[Importance] = field(default_factory=list)
    dependences: list[Dependence] = field(default_factory=list)
    candidate: str | None = None  # None in an older Run, where it is the recommended one
    screening_rows: int | None = None
    unseen: list[UnseenScore] = field(default_factory=list)
