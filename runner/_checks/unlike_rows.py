"""Whether new rows are so unlike training's that their predictions would be wrong.

A column is a *suspect* if its size, unit, blanks, labels, zone or codes differ from training's by
more than chance. It stops the prediction if that matters: if putting typical values in place of
its own moves the predictions by a good part of their usual spread. Otherwise it draws a warning.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from runner._data.columns import COLUMNS, Parsed, extremes
from runner._data.dataset import Inputs
from runner._data.identifiers import TIME_WORDS, name_words
from runner._data.new_rows import NewRows
from runner._data.profile import sample_size, size_quantiles, typical_rows
from runner._data.schema import SIZE_LEVELS, InputColumn, Schema
from runner._data.sentinels import far_off_dates, is_code
from runner._notices import Notice, Private
from runner._predictions import spread_of
from runner._wording import quote

Predict = Callable[[Inputs], np.ndarray]  # gives (rows, outputs)

HOST_ROWS = 200  # that a column's values are tried in
_MATERIAL = 0.25  # of the predictions' spread
_FEWEST_TRAINED = 10  # numbers, for a column to have a usual size
_MEDIAN = SIZE_LEVELS.index(0.5)
_DEVIATIONS = 4.5  # by which a median must stray; high, since a table has many columns
_CHANCE = 1e-3  # below which a column of blanks is no accident
_ANOTHER_UNIT = 1.5  # miles and kilometres differ by 1.6
_ANOTHER_SCALE = 5
_ANOTHER_EXPOSURE = 10  # months and years differ by 12
_ANOTHER_ORDER = 100  # for a column that kept growing in training
_FAR_OFF = 30  # times the largest size in training, or more where that had a long tail
_MOSTLY, _FEWEST_UNSEEN = 0.4, 3  # the share and the number of rows with new labels


class Suspect(NamedTuple):
    """A Notice about a column, and its features in the rows that it is about."""

    notice: Notice
    column: str
    values: np.ndarray | None = None  # None where nothing can be tried in their place


class Findings(NamedTuple):
    """What is wrong with some new rows, and what is only worth knowing."""

    stops: list[Notice]
    warnings: list[Notice]


class RowWatch:
    """Gathers what new rows, which may come in chunks, hold that training did not."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.rows = schema, 0
        self.sample = np.empty((0, len(schema.features) + 1))  # the last column is the target
        self._keys, self._random = np.empty(0), np.random.default_rng(0)
        self._blanks: Counter[str] = Counter()
        self._unseen: dict[str, Counter[str]] = defaultdict(Counter)
        self._units: dict[str, Counter[str]] = defaultdict(Counter)
        self._zones: set[str] = set()
        self._codes: dict[str, np.ndarray] = {}
        self._far_off: dict[str, np.ndarray] = {}
        self._exposures: list[float] = []  # the median of each chunk
        self._notices: list[Notice] = []

    def add(self, rows: NewRows) -> None:
        """Take in one more chunk."""
        if not self.rows:
            self.host, self.label = rows.inputs, rows.label
            self.columns = [parsed.column for parsed in rows.columns]
        self.rows += len(rows.inputs)
        self._notices += rows.warnings
        if (exposure := rows.inputs.exposure) is not None and exposure.any():
            self._exposures.append(float(np.median(exposure[exposure > 0])))
        for parsed in rows.columns:
            name = parsed.column.name
            self._unseen[name] += parsed.unseen
            self._units[name] += parsed.other_units
            self._blanks[name] += (
                int(np.isnan(parsed.values[0]).sum())
                - parsed.unseen.total()
                - parsed.other_units.total()
            )
            if parsed.other_zone:
                self._zones.add(name)
            if (coded := _coded_rows(parsed)).any():
                self._codes[name] = np.column_stack(parsed.values)[coded][:HOST_ROWS]
            elif (far := _far_off_rows(parsed)).any():
                self._far_off[name] = np.column_stack(parsed.values)[far][:HOST_ROWS]
        target = np.full(len(rows.inputs), np.nan) if rows.target is None else rows.target
        keys = self._random.random(len(target))
        drawn = np.argsort(keys)[: sample_size(self.schema)]
        keys, new = (
            np.append(self._keys, keys[drawn]),
            np.column_stack([rows.inputs.features[drawn], target[drawn]]),
        )
        lowest = np.argsort(keys)[: sample_size(self.schema)]
        self.sample, self._keys = np.vstack([self.sample, new])[lowest], keys[lowest]

    def conclude(self, predict: Predict | None, spread: float | None) -> Findings:
        """The Notices of the suspects that matter, and of all else.
        Without `predict`, as for a model that takes the raw frame, every suspect matters.
        """
        if not self.rows:
            return Findings([], [])
        suspects, found = list(self.suspects()), Findings([], list(self._notices))
        trial = Trial(self.schema, self.host, predict, spread) if predict and suspects else None
        for notice, column, values in suspects:
            matters = not trial or values is None or trial.effect(column, values) >= _MATERIAL
            (found.stops if matters else found.warnings).append(notice)
        found.warnings.extend(self._harmless(suspects, takes_frame=predict is None))
        return found

    def suspects(self) -> Iterator[Suspect]:
        """Each way in which a column differs from training's by more than chance."""
        resized = list(self._of_another_size())
        yield from resized
        yield from self._exposure_in_another_unit()
        yield from self._out_of_range({suspect.column for suspect in resized} | set(self._codes))
        for column in self.columns:
            name, features = column.name, self.schema.positions[column.name]
            own, blank = self.sample[:, features], np.full((1, len(features)), np.nan)
            notice = partial(self._notice, column=name)
            if units := self._units[name]:
                yield Suspect(
                    notice("other_unit", unit=min(units), rows=units.total(), usual=column.unit),
                    name,
                    blank,
                )
            elif self._is_all_blank(column):
                yield Suspect(notice("all_blank"), name, None if column.kind == "text" else blank)
            if self._has_other_labels(column):
                labels = [Private(label) for label, _ in self._unseen[name].most_common(3)]
                usual = [
                    Private(label) for label in self.schema.features[features[0]].categories[:3]
                ]
                yield Suspect(
                    notice(
                        "other_labels", labels=labels, usual=usual, rows=self._unseen[name].total()
                    ),
                    name,
                    blank,
                )
            if name in self._zones and any(
                self.schema.features[i].part == "hour" for i in features
            ):
                yield Suspect(notice("other_zone"), name, own)
            if name in self._codes:
                code = COLUMNS[column.kind].spell(
                    self.schema.features[features[0]], self._codes[name][0, 0]
                )
                yield Suspect(notice("new_code", value=code), name, self._codes[name])

    def _notice(self, kind: str, /, column: str, **facts: Any) -> Notice:
        return Notice(kind, quote(column), {"table": self.label, **facts})

    def _is_all_blank(self, column: InputColumn) -> bool:
        chance = (max(column.blank_share, 0.01) if column.had_missing else 0) ** self.rows
        return (
            self._blanks[column.name] == self.rows > 1
            and chance < _CHANCE
            and not column.keeps_changing
        )

    def _has_other_labels(self, column: InputColumn) -> bool:
        unseen, filled = self._unseen[column.name].total(), self.rows - self._blanks[column.name]
        return unseen >= max(_MOSTLY * filled, _FEWEST_UNSEEN) and not column.keeps_changing

    def _sizes(
        self, columns: Sequence[InputColumn], values: np.ndarray
    ) -> Iterator[tuple[InputColumn, Notice]]:
        sizes, sized = size_quantiles(values)
        with np.errstate(all="ignore"):
            strays = _strays(sizes[_MEDIAN], sized, columns)
        for index in np.flatnonzero(strays).tolist():
            column, median = columns[index], float(sizes[_MEDIAN, index])
            yield (
                column,
                self._notice("other_size", column.name, median=median, usual=column.sizes[_MEDIAN]),
            )

    def _of_another_size(self) -> Iterator[Suspect]:
        if numbers := [
            column for column in self.columns if column.sizes and column.name not in self._codes
        ]:
            values = self.sample[:, [self.schema.first_features[column.name] for column in numbers]]
            for column, notice in self._sizes(numbers, values):
                yield Suspect(
                    notice, column.name, self.sample[:, self.schema.positions[column.name]]
                )

    def _exposure_in_another_unit(self) -> Iterator[Suspect]:
        """A whole year may well be asked for after parts of one, so only a wide gap counts."""
        if not (self._exposures and (column := self.schema.exposure) and column.sizes):
            return
        median, usual = float(np.median(self._exposures)), column.sizes[_MEDIAN]
        is_larger = median > max(_ANOTHER_EXPOSURE * usual, 2 * column.sizes[-1])
        is_smaller = median < min(usual / _ANOTHER_EXPOSURE, column.sizes[1] / 2)
        if is_larger or (is_smaller and self.rows >= _FEWEST_TRAINED):
            notice = self._notice("other_size", column.name, median=median, usual=usual)
            yield Suspect(notice, column.name)

    def _out_of_range(self, told: Collection[str]) -> Iterator[Suspect]:
        """Numbers that are far too large in some rows, or written another way in many."""
        for column in self.columns:
            if column.kind != "number" or column.name in told or column.keeps_changing:
                continue
            index = self.schema.first_features[column.name]
            typical, values = self.schema.features[index].typical, self.sample[:, index]
            odd = self._far_off.get(column.name)
            if odd is None and typical and not name_words(column.name) & TIME_WORDS:
                odd = _recoded(values, typical)[:, None]
            if odd is not None and len(odd):
                facts = {"value": Private(f"{odd[0, 0]:,.6g}"), "usual": (typical[0], typical[-1])}
                yield Suspect(self._notice("out_of_range", column.name, **facts), column.name, odd)

    def _harmless(self, suspects: Sequence[Suspect], takes_frame: bool) -> Iterator[Notice]:
        """What leaves the predictions right. A model of the raw frame deals with gaps itself."""
        for _, notice in self._sizes([self.schema.target_column], self.sample[:, -1:]):
            yield notice
        if takes_frame:
            return
        told = {suspect.column for suspect in suspects}
        for column in (c for c in self.columns if c.name not in told):
            if unseen := self._unseen[column.name]:
                labels = [Private(label) for label, _ in unseen.most_common(3)]
                yield self._notice("unseen_labels", column.name, labels=labels, rows=unseen.total())
            if self._blanks[column.name] and not column.had_missing:
                yield self._notice("newly_missing", column.name, rows=self._blanks[column.name])


class Trial:
    """Tries values of one column in some real rows, against typical values in the same rows."""

    def __init__(
        self, schema: Schema, host: Inputs, predict: Predict, spread: float | None
    ) -> None:
        self._schema, self._predict = schema, predict
        self._host = host.take(np.linspace(0, len(host) - 1, HOST_ROWS).astype(int))
        self._typical = typical_rows(schema, HOST_ROWS)
        self._spread = (
            spread or spread_of(predict(replace(self._host, features=self._typical))) or 1.0
        )

    def effect(self, column: str, values: np.ndarray) -> float:
        """How far the predictions move, as a share of their spread.

        Low values stand in for low typical ones, so a column that is as usual moves nothing.
        """
        features = self._schema.positions[column]
        values = values[np.argsort(values[:, 0], kind="stable")]
        values = values[((np.arange(HOST_ROWS) + 0.5) * len(values) / HOST_ROWS).astype(int)]
        ranks = np.argsort(np.argsort(self._typical[:, features[0]], kind="stable"))
        outputs = []
        for tried in (values[ranks], self._typical[:, features]):
            changed = self._host.features.copy()
            changed[:, features] = tried
            outputs.append(self._predict(replace(self._host, features=changed)))
        return float(np.sqrt(np.square(outputs[0] - outputs[1]).sum(axis=1).mean())) / self._spread


def _coded_rows(parsed: Parsed) -> np.ndarray:
    """The rows with a code such as -999 or 1900-01-01, far from all of training's values."""
    values, typical = parsed.values[0], parsed.features[0].typical
    if parsed.column.kind == "date" and typical and not parsed.column.time_only:
        return np.isin(values * 86_400, far_off_dates(values * 86_400, np.array(typical) * 86_400))
    if parsed.column.kind != "number" or not typical:
        return np.zeros(len(values), bool)
    largest = parsed.column.sizes[-1] if parsed.column.sizes else 0.0
    low, high = extremes(values)
    codes = [high] if high > 2 * largest and high >= 99 else []
    if low < 0 and (-low > 2 * largest or (typical[0] >= 0 and (low <= -99 or typical[0] > 0))):
        codes.append(low)
    return np.isin(values, [code for code in codes if is_code(code)])


def _far_off_rows(parsed: Parsed) -> np.ndarray:
    """The rows with a number many times the size of any in training, as grams among kilograms."""
    column = parsed.column
    if column.kind != "number" or column.sized_rows < _FEWEST_TRAINED:
        return np.zeros(len(parsed.values[0]), bool)
    largest = column.sizes[-1]
    return np.abs(parsed.values[0]) > largest * max(_FAR_OFF, largest / column.sizes[_MEDIAN])


def _recoded(values: np.ndarray, typical: Sequence[float]) -> np.ndarray:
    """The values well outside training's, if they are many and no growth can explain them.

    Growth neither crosses zero nor gives a third value to a column of two.
    """
    low, high = typical[0], typical[-1]
    outside = np.abs(values - (low + high) / 2) > high - low
    if len(set(typical)) != 2:
        outside &= ((values <= 0) & (low > 0)) | ((values >= 0) & (high < 0))
    are_many = outside.sum() >= max(_MOSTLY * len(values), _FEWEST_UNSEEN)
    return values[outside & are_many]


def _strays(medians: np.ndarray, rows: np.ndarray, columns: Sequence[InputColumn]) -> np.ndarray:
    """Which medians, each of so many new values, lie too far from training's for chance."""
    sizes = np.array([column.sizes or [np.nan] * len(SIZE_LEVELS) for column in columns]).T
    trained = np.array([column.sized_rows for column in columns])
    least = np.array(
        [_ANOTHER_ORDER if column.keeps_changing else _ANOTHER_UNIT for column in columns]
    )
    larger = medians > sizes[_MEDIAN]
    # How many times further out than the training median, quartile, 95th percentile and extreme.
    middle, quartile, tail, extreme = np.where(
        larger, medians / sizes[_MEDIAN:], sizes[_MEDIAN::-1] / medians
    )
    # A median's rank among the training values is about normal on the logit scale.
    reach = 1 / (1 + np.exp(-_DEVIATIONS * 2 * np.sqrt(1 / rows + 1 / trained)))
    # One or two values can lie near zero by chance, but seldom far above all others.
    margin = np.where(rows >= 5, 1.2, np.where(larger, 4, 20))
    strays = (
        ((reach <= SIZE_LEVELS[-3]) & (quartile > 1) & (middle > _ANOTHER_SCALE))
        | ((reach <= SIZE_LEVELS[-2]) & (tail > 1))
        | (extreme > margin)
    )
    return strays & (middle > least) & (rows > 0) & (trained >= _FEWEST_TRAINED)
