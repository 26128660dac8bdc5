"""The kinds of Column. Each parses and describes its cells, in training and in new rows."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from runner._data.identifiers import is_named_as_identifier, labels_identify_rows
from runner._data.schema import Feature, InputColumn
from runner._data.sentinels import far_off_dates, far_off_numbers
from runner._data.values.categories import match_categories, missing_labels, read_categories
from runner._data.values.dates import Dates, date_part, read_dates, useful_parts
from runner._data.values.kinds import Kind, infer_kind
from runner._data.values.numbers import read_numbers
from runner._data.values.tokens import count_tokens, reads_as_words
from runner._io.cells.codes import code_sign
from runner._io.cells.numbers import first_number
from runner._io.cells.raw_column import RawColumn
from runner._notices import Notice
from runner._wording import counted

FEW_ROWS = 10  # a label on fewer may be a person's name, so no shared text names it
MOST_LABELS = 255  # a column of more phrases than this is text
_NUMBERED_SHARE, _FEWEST_NUMBERS = 0.9, 8  # for the number within its cells to be a feature
_FEWEST_TEXTS = 30
_STARTS_WITH_AMOUNT = re.compile(
    r"(?:[^\W\d]{2,12}\.?:? |[-\[(<>~$€£¥] ?)?[0-9]+(?:[.,][0-9]+)*(?:$|[^0-9.,/:])"
)


@dataclass
class Parsed:
    """One column's cells as features. A category that training never saw is NaN."""

    column: InputColumn
    features: Sequence[Feature]
    values: list[np.ndarray]  # one array a feature
    tokens: Any = None  # of a text: a sparse row for each of its codes
    notices: list[Notice] = field(default_factory=list)
    # How new rows differ from training's.
    unseen: Counter[str] = field(default_factory=Counter)
    other_units: Counter[str] = field(default_factory=Counter)
    other_zone: bool = False


class Column(ABC):
    """A kind of column. `title` heads a list of them."""

    title: ClassVar[str]

    @abstractmethod
    def learn(self, raw: RawColumn, kind: Kind) -> Parsed:
        """Read training's cells, and find out how they are written."""

    @abstractmethod
    def parse(self, raw: RawColumn, known: InputColumn, features: Sequence[Feature]) -> Parsed:
        """Read new cells in the way that `learn` found."""

    def spell(self, feature: Feature, value: float) -> str:
        """A value of the column's first feature, as people read it."""
        return f"{value:.10g}"

    def summarize(self, feature: Feature, values: np.ndarray) -> str:
        """What these values of its first feature are like. None is missing."""
        return f"{self.spell(feature, values.min())} to {self.spell(feature, values.max())}"


class Number(Column):
    """Amounts, which may be written with a unit or as a duration."""

    title = "Numbers"

    def learn(self, raw: RawColumn, kind: Kind) -> Parsed:
        numbers = read_numbers(raw, kind.unit)
        values, notices = numbers.values, []
        if numbers.unit:
            notices.append(raw.notice("unit_removed", unit=kind.unit))
        if kind.word_row is not None:
            notices.append(raw.notice("word_read_as_missing", kind.word_row))
        markers = () if kind.is_declared else far_off_numbers(values, *extremes(values))
        if markers:
            values = np.where(np.isin(values, markers), np.nan, values)
            notices.append(
                raw.notice("codes_read_as_missing", codes=[f"{m:.15g}" for m in markers])
            )
        column = replace(replace(numbers, values=values).describe(raw), markers=markers)
        return Parsed(column, [Feature(raw.name, "number", raw.name)], [values], notices=notices)

    def summarize(self, feature: Feature, values: np.ndarray) -> str:
        return f"{values.min():g} to {values.max():g}"

    def parse(self, raw: RawColumn, known: InputColumn, features: Sequence[Feature]) -> Parsed:
        numbers = read_numbers(raw, known.unit, known)
        values = numbers.values
        if known.markers:
            values = np.where(np.isin(values, known.markers), np.nan, values)
        return Parsed(known, features, [values], other_units=numbers.other_units)


class Category(Column):
    """Labels. If they hold numbers, as '4.0 out of 5 stars' does, those are a feature too."""

    title = "Categories"

    def learn(self, raw: RawColumn, kind: Kind) -> Parsed:
        categories = read_categories(raw)
        notices = list(categories.warnings)
        if kind.word_row is not None:
            notices.append(raw.notice("word_among_numbers", kind.word_row))
        if kind.code_sign:
            notices.append(raw.notice("digits_read_as_categories", sign=kind.code_sign))
        column = InputColumn(
            raw.name, "category", raw.position, bool(np.isnan(categories.codes).any())
        )
        feature = Feature(raw.name, "category", raw.name, categories.labels)
        parsed = Parsed(column, [feature], [categories.codes], notices=notices)
        return parsed if kind.is_declared else _with_number_if_any(parsed, raw)

    def parse(self, raw: RawColumn, known: InputColumn, features: Sequence[Feature]) -> Parsed:
        codes, unseen, _ = match_categories(raw, features[0].categories)
        values = [np.where(codes < 0, np.nan, codes), *(_numbers_within(raw) for _ in features[1:])]
        return Parsed(known, features, values, unseen=unseen)

    def spell(self, feature: Feature, value: float) -> str:
        return feature.categories[int(value)]

    def summarize(self, feature: Feature, values: np.ndarray) -> str:
        counts = np.bincount(values.astype(np.intp))
        common = [
            code for code in np.argsort(-counts, kind="stable")[:4] if counts[code] >= FEW_ROWS
        ]
        named = ", ".join(f"{feature.categories[code]} ({counts[code]:,})" for code in common)
        others = int(np.count_nonzero(counts)) - len(common)
        if not named:
            return counted(others, "rare value")
        return f"{named} and {others:,} more" if others else named


class Date(Column):
    """Dates or times of day. The month, weekday and hour are those that were written."""

    title = "Dates"

    def learn(self, raw: RawColumn, kind: Kind) -> Parsed:
        dates, notices = read_dates(raw), []
        markers = () if dates.time_only else far_off_dates(dates.seconds, dates.seconds)
        if markers:
            dates = _without(dates, markers)
            days = [str(np.datetime64(int(seconds), "s").astype("M8[D]")) for seconds in markers]
            notices.append(raw.notice("dates_read_as_missing", codes=days))
        if dates.odd_century:
            notices.append(raw.notice("century_chosen", years=dates.years))
        had_missing = bool(np.isnan(dates.seconds).any())
        column = dates.describe(
            InputColumn(raw.name, "date", raw.position, had_missing, markers=markers)
        )
        features = [
            Feature(f"{raw.name} ({p})", "number", raw.name, part=p) for p in useful_parts(dates)
        ]
        return Parsed(column, features, _date_parts(dates, column, features), notices=notices)

    def parse(self, raw: RawColumn, known: InputColumn, features: Sequence[Feature]) -> Parsed:
        dates = _without(read_dates(raw, known), known.markers)
        other_zone = {dates.has_zone, known.has_zone} == {True, False}
        if known.offsets:  # summer time moves a clock by an hour
            apart = np.abs(np.subtract.outer(dates.distinct_offsets, known.offsets))
            other_zone |= bool((apart.min(axis=1) > 3600).any())
        return Parsed(known, features, _date_parts(dates, known, features), other_zone=other_zone)

    def spell(self, feature: Feature, value: float) -> str:
        if feature.part == "hour":
            return f"{int(value):02}:{int(value % 1 * 60):02}"
        return str(np.datetime64(int(value // 1), "D"))


class Text(Column):
    """Prose or names, as counts of their words. A number within most cells is a feature too."""

    title = "Texts"

    def learn(self, raw: RawColumn, kind: Kind) -> Parsed:
        column = InputColumn(raw.name, "text", raw.position, bool(missing_labels(raw).any()))
        parsed = self.parse(raw, column, [Feature(raw.name, "text", raw.name)])
        if kind.has_several_units:
            parsed.notices.append(raw.notice("several_units"))
        return _with_number_if_any(parsed, raw)

    def parse(self, raw: RawColumn, known: InputColumn, features: Sequence[Feature]) -> Parsed:
        codes = np.where(missing_labels(raw)[raw.cells.codes], np.nan, raw.cells.codes)
        values = [codes, *(_numbers_within(raw) for _ in features[1:])]
        return Parsed(known, features, values, count_tokens(raw.cells.texts))

    def spell(self, feature: Feature, value: float) -> str:
        return "its text"

    def summarize(self, feature: Feature, values: np.ndarray) -> str:
        return counted(len(np.unique(values)), "different text")


COLUMNS: dict[str, Column] = {
    "number": Number(),
    "category": Category(),
    "date": Date(),
    "text": Text(),
}


def recognise(raw: RawColumn, is_amount: bool) -> Kind:
    """What a column's cells show it to be. `is_amount` says that its file declares numbers."""
    kind = infer_kind(raw)
    if kind.name == "number" and not is_amount and (sign := code_sign(raw)):
        # Codes repeat. Zero-padded digits that nearly all differ are amounts, unless named as ids.
        is_padded = sign == "leading zeros" and labels_identify_rows(raw)
        return (
            kind
            if is_padded and not is_named_as_identifier(raw)
            else Kind("category", code_sign=sign)
        )
    labels = int((~missing_labels(raw)).sum()) if kind.name == "category" else 0
    is_varied = labels > MOST_LABELS or (labels >= _FEWEST_TEXTS and labels_identify_rows(raw))
    return Kind("text") if is_varied and reads_as_words(raw.cells.texts) else kind


def extremes(values: np.ndarray) -> tuple[float, float]:
    """The lowest and the highest value; NaN if all are missing."""
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)


def _numbers_within(raw: RawColumn) -> np.ndarray:
    numbers = np.array([first_number(text) for text in raw.cells.texts])
    return np.where(missing_labels(raw), np.nan, numbers)[raw.cells.codes]


def _with_number_if_any(parsed: Parsed, raw: RawColumn) -> Parsed:
    """Add the cells' first number, if they nearly all start with one that stands for an amount."""
    texts = list(compress(raw.cells.texts, ~missing_labels(raw)))
    sample = texts[:: 1 + len(texts) // 200]
    numbered = [text for text in sample if _STARTS_WITH_AMOUNT.match(text)]
    if (
        len(numbered) < _NUMBERED_SHARE * len(sample)
        or len(set(map(first_number, numbered))) < _FEWEST_NUMBERS
    ):
        return parsed
    feature = Feature(f"{raw.name} (number)", "number", raw.name, part="number")
    return replace(
        parsed, features=[*parsed.features, feature], values=[*parsed.values, _numbers_within(raw)]
    )


def _without(dates: Dates, markers: tuple[float, ...]) -> Dates:
    return replace(dates, seconds=np.where(np.isin(dates.seconds, markers), np.nan, dates.seconds))


def _date_parts(dates: Dates, column: InputColumn, features: Sequence[Feature]) -> list[np.ndarray]:
    clock = dates.seconds if column.offsets is None else dates.as_written
    return [date_part(dates.seconds if f.part == "date" else clock, f.part) for f in features]
