"""Whether new rows are like the training rows: in size, unit, blanks and time zone."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from runner._data.schema import SIZE_LEVELS, InputColumn, Schema, UsualValues
from runner._wording import counted, merge_alike, quote

_SAMPLE_ROWS, _FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS = 1000, 50, 1_000_000
_FEWEST_TRAINED = 10  # numbers, for a column to have a usual size
_MEDIAN = SIZE_LEVELS.index(0.5)
_DEVIATIONS = 4.5  # by which a median must stray; high, since a table has many columns
_CHANCE = 1e-3  # below which a column of blanks is no accident
_ANOTHER_UNIT = 1.5  # miles and kilometres differ by 1.6
_ANOTHER_SCALE = 5


@dataclass
class Notation:
    """How some new rows were written, where that differs from training. By column name."""

    units: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    zones: set[str] = field(default_factory=set)


def usual_values(schema: Schema, features: np.ndarray, target: np.ndarray) -> UsualValues:
    size = min(len(target), _sample_rows(schema))
    rows = np.random.default_rng(0).choice(len(target), size, replace=False)
    sample = _by_column(schema, features[rows], target[rows])
    sizes, sized = _size_quantiles(sample)
    sized *= [column.kind == "number" for column in _columns(schema)]
    return UsualValues(
        tuple(np.isnan(sample).mean(axis=0).tolist()),
        tuple(sized.tolist()),
        tuple(map(tuple, np.where(sized > 0, sizes, 0.0).tolist())),
    )


class Likeness:
    """Compares new rows, which may come in chunks, with what training saw."""

    def __init__(self, schema: Schema, label: str) -> None:
        self._schema, self._label = schema, label
        self._random = np.random.default_rng(0)
        self._sample, self._keys = np.empty((0, len(schema.inputs) + 1)), np.empty(0)
        self._rows, self._filled = 0, np.zeros(len(schema.inputs) + 1, dtype=bool)
        self._notation = Notation()

    def add(self, features: np.ndarray, target: np.ndarray | None, notation: Notation) -> None:
        """An unseen category must not be NaN here, since it is not blank."""
        target = np.full(len(features), np.nan) if target is None else target
        values = _by_column(self._schema, features, target)
        self._rows += len(values)
        self._filled |= ~np.isnan(values).all(axis=0)
        keys = self._random.random(len(values))
        drawn = np.argsort(keys)[: _sample_rows(self._schema)]
        keys = np.append(self._keys, keys[drawn])
        lowest = np.argsort(keys)[: _sample_rows(self._schema)]
        self._sample, self._keys = np.vstack([self._sample, values[drawn]])[lowest], keys[lowest]
        self._notation.zones |= notation.zones
        for name, units in notation.units.items():
            self._notation.units[name] += units

    def blank_columns(self) -> list[str]:
        """The inputs that hold nothing at all, where training makes that unlikely."""
        # A model of format 1 knows only whether a column had blanks.
        usual = self._schema.usual
        shares = usual.blank_shares if usual else [0.5] * len(self._filled)
        return [
            column.name
            for column, filled, share in zip(
                self._schema.inputs, self._filled, shares, strict=False
            )
            if not filled
            and self._rows > 1
            and column.name not in self._notation.units
            and (max(share, 0.01) if column.had_missing else 0) ** self._rows < _CHANCE
        ]

    def warnings(self) -> list[str]:
        blank = (
            f"Column {quote(name)} is blank in every row of {self._label}, unlike in training, so "
            "the predictions do without it; check that it was exported."
            for name in self.blank_columns()
        )
        return merge_alike([*self._sizes(), *self._units(), *self._zones(), *blank])

    def _sizes(self) -> Iterator[str]:
        if (usual := self._schema.usual) is None:
            return
        sizes, sized = _size_quantiles(self._sample)
        with np.errstate(all="ignore"):
            strays = _strays(sizes[_MEDIAN], sized, usual)
        for index in np.flatnonzero(strays).tolist():
            median, before = float(sizes[_MEDIAN, index]), usual.sizes[_MEDIAN][index]
            ratio = float(f"{max(median / before, before / median):.2g}")
            yield (
                f"Column {quote(_columns(self._schema)[index].name)} is about {ratio:,g} times "
                f"{'larger' if median > before else 'smaller'} in {self._label} than in training "
                f"(typically {median:,.6g} against {before:,.6g}); check that it is in the same "
                "unit."
            )

    def _units(self) -> Iterator[str]:
        for column in _columns(self._schema):
            if units := self._notation.units.get(column.name):
                yield (
                    f"Column {quote(column.name)} is in the unit {quote(min(units))} "
                    f"in {counted(units.total(), 'row')} of {self._label}, where training had "
                    f"{quote(column.unit) if column.unit else 'none'}, so they count as missing; "
                    "convert them to the unit of training."
                )

    def _zones(self) -> Iterator[str]:
        for column in self._schema.inputs:
            if column.name in self._notation.zones:
                found, before = ("no", "one") if column.has_zone else ("a", "none")
                yield (
                    f"Column {quote(column.name)} has {found} time zone offset in {self._label}, "
                    f"where training had {before}, and a time without one is taken as UTC; write "
                    "both alike, or the hours may be shifted."
                )


def _columns(schema: Schema) -> tuple[InputColumn, ...]:
    return (*schema.inputs, schema.target_column)


def _by_column(schema: Schema, features: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.column_stack([features[:, list(schema.first_features.values())], target])


def _sample_rows(schema: Schema) -> int:
    return min(_SAMPLE_ROWS, max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // len(schema.inputs)))


def _size_quantiles(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's absolute values other than zero at SIZE_LEVELS, and how many there are."""
    sizes = np.vstack([abs(sample), np.zeros(sample.shape[1])])  # there may be no rows
    sizes[sizes == 0] = np.nan
    sizes.sort(axis=0)
    sized = np.count_nonzero(~np.isnan(sizes), axis=0)
    places = np.rint(np.outer(SIZE_LEVELS, np.maximum(sized - 1, 0))).astype(np.intp)
    return np.take_along_axis(sizes, places, axis=0), sized


def _strays(medians: np.ndarray, rows: np.ndarray, usual: UsualValues) -> np.ndarray:
    """Which medians, each of so many new values, lie too far from training's for chance."""
    sizes, trained = np.array(usual.sizes), np.array(usual.sized_rows)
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
    return strays & (middle > _ANOTHER_UNIT) & (rows > 0) & (trained >= _FEWEST_TRAINED)
