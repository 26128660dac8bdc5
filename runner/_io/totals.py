"""Find the rows that sum up other rows: subtotals between groups, and statistics at the bottom.

A word alone proves little, since Average is also a grade and Total a firm. So a row must also
hold the sum or the mean of its neighbours, name its group, or stand alone at the bottom.
"""

import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from runner._io.cells.text import clean, fold, label_key, to_text
from runner._io.sums import FOOTER_ROWS, Sums
from runner._wording import quote

_SUM_STEMS = ("tota", "sum", "gesamt", "ergebnis", "итог", "计", "計", "汇总", "합계", "소계")
_SUM_WORD = (
    r"\b((grand |sub[- ]?)?total(s|e|es)?|sum(me|ma)?|gesamt(summe)?|totaal|zwischensumme"
    r"|(gesamt)?ergebnis|итого?)\b|[合总總小][计計]|汇总|합계|소계"
)
_MEAN_STEMS = ("average", "avg", "mean", "mittel", "durchschnitt", "moyenne", "promedio", "平均")
_MEAN_WORD = r"\b(averages?|avg|mean|mittelwert|durchschnitt|moyenne|promedio)\b|平均值?"
_SUM, _MEAN = re.compile(_SUM_WORD), re.compile(_MEAN_WORD)
_SUM_OR_MEAN = re.compile(f"{_SUM_WORD}|{_MEAN_WORD}")
_STATISTIC = re.compile(
    r"(median|min(imum)?|max(imum)?|count|n|range|mode|var(iance)?|s\.?d|st(an)?d(ard)?\.? ?"
    r"(dev(iation)?|err(or)?)?|stdev|\d\d ?%)[.: ]*"
)
_AROUND_A_LABEL = re.compile(r"^[\W_]*((for|of) )?|[\W_]+$")
_SUMS_ABOVE = "it holds the sums of the rows above"
_AGREEING = 0.6  # of the rows with one word in one column


@dataclass(frozen=True)
class Totals:
    """Rows that are not data, by position."""

    rows: np.ndarray
    reason: str
    label_column: int | None = None  # None at the bottom of the table, and without a label


def find_totals(
    rows: pd.DataFrame,
    decimal: str,
    known: Mapping[int, Set[str]],
    kept: Set[int],
    at_end: bool,
) -> list[Totals]:
    """`known` holds the keys of labels that are data. The `kept` columns label no subtotal."""
    if len(rows) < 3:
        return []
    table = _Table(rows, decimal, known)
    with np.errstate(all="ignore"):
        found = list(table.labelled_subtotals(kept))
        found = found or list(table.unlabelled_subtotals(kept))
        footer = table.footer() if at_end else None
    if footer:
        found = [Totals(t.rows[t.rows < footer.rows[0]], t.reason, t.label_column) for t in found]
        found.append(footer)
    return [totals for totals in found if len(totals.rows)]


class _Table:
    def __init__(self, rows: pd.DataFrame, decimal: str, known: Mapping[int, Set[str]]) -> None:
        self.rows, self.sums, self.known = rows, Sums(rows, decimal), known
        self.text_columns = [p for p, kind in enumerate(self.sums.kinds) if kind in "OU"]
        self.is_data = np.ones(len(rows), dtype=bool)

    def labelled_subtotals(self, kept: Set[int]) -> Iterator[Totals]:
        labels = {p: _distinct_texts(self.rows[p]) for p in self.text_columns if p not in kept}
        for word, stems in ((_SUM, _SUM_STEMS), (_MEAN, _MEAN_STEMS)):
            worded = {p: self._rows_with(word, stems, p, texts) for p, texts in labels.items()}
            # An inner level comes first, so that its rows are not added into an outer one.
            for position in sorted(worded, key=lambda p: -len(worded[p])):
                at = worded[position][self.is_data[worded[position]]]
                if len(at) and len(at := self._confirmed(at, position, word)):
                    self.is_data[at] = False
                    label = quote(clean(self.rows[position].iloc[at[0]]))
                    yield Totals(at, f"it says {label}", position)

    def _rows_with(
        self, word: re.Pattern[str], stems: tuple[str, ...], position: int, texts: list[str]
    ) -> np.ndarray:
        joined = "\n".join(texts).casefold()
        present = [stem for stem in stems if stem in joined]
        near = {text for stem in present for text in texts if stem in text.casefold()}
        worded = [t for t in near if word.search(fold(t)) and not self._is_known(position, t)]
        return np.flatnonzero(self.rows[position].isin(worded) if worded else [])

    def _is_known(self, position: int, text: str) -> bool:
        return label_key(clean(text)) in self.known.get(position, ())

    def _confirmed(self, at: np.ndarray, position: int, word: re.Pattern[str]) -> np.ndarray:
        """Those of the rows with one word that are subtotals; none unless most of them are."""
        cells = self.rows[position].to_numpy(object)
        labels = [fold(cell) for cell in cells[at]]
        groups = [_AROUND_A_LABEL.sub("", word.sub("", label)) for label in labels]
        above = [_AROUND_A_LABEL.sub("", fold(to_text(cell))) for cell in cells[at - 1]]
        bare = np.array([not group for group in groups])
        named = ~bare & (np.array(groups, object) == np.array(above, object))
        sums, means = self.sums.match_neighbours(at, self.is_data)
        if word is _SUM:
            shown = sums | named | [label.startswith(("sub", "grand total")) for label in labels]
        else:
            shown = named | (means & bare & (len(at) > 1))
        return at[shown | bare] if shown.mean() >= _AGREEING else at[:0]

    def unlabelled_subtotals(self, kept: Set[int]) -> Iterator[Totals]:
        """Rows that each hold the sums since the one before, all the way down the table."""
        found = self.sums.chain_of_subtotals()
        labelled = (
            _SUM.search(fold(cell)) and (p in kept or self._is_known(p, cell))
            for p in self.text_columns
            if isinstance(cell := self.rows[p].iloc[found[0]], str)
        )
        if len(found) and not any(labelled):
            self.is_data[found] = False
            yield Totals(found, _SUMS_ABOVE)

    def footer(self) -> Totals | None:
        """The last rows, from a totals row down, if none of them is data."""
        end = len(self.rows)
        tail = self.rows.iloc[max(2, end - FOOTER_ROWS) :]
        blank = tail.isna().to_numpy(copy=True)
        texts = tail.iloc[:, self.text_columns].to_numpy(object)
        blank[:, self.text_columns] |= np.where(blank[:, self.text_columns], "", texts) == ""
        usual = self.rows.iloc[:1].notna().to_numpy().sum()
        first, reason = end, ""
        for row in reversed(range(end - len(tail), end)):
            filled = (~blank[row - end]).sum()
            labels = {
                position: cell
                for position, cell in zip(self.text_columns, texts[row - end], strict=True)
                if isinstance(cell, str) and not self._is_known(position, cell)
            }
            worded = {p: label for p, label in labels.items() if self._names_statistic(p, label)}
            if sign := self._opens_footer(row, worded):
                first, reason = row, sign
            elif not filled and first == row + 1:
                first = row
            elif not worded and 2 * filled > usual:
                break
        return Totals(np.arange(first, end), reason) if reason else None

    def _names_statistic(self, position: int, label: str) -> bool:
        text = fold(label)
        worded = _SUM_OR_MEAN.search(text) or _STATISTIC.fullmatch(text)
        return bool(worded and (self.rows[position][self.is_data] == label).sum() <= 1)

    def _opens_footer(self, row: int, worded: dict[int, str]) -> str:
        for label in worded.values():
            sure = _SUM_OR_MEAN.fullmatch(fold(label).rstrip(": ")) or not self.is_data[row]
            if sure or self.sums.is_statistic(row, self.is_data):
                return f"it says {quote(label.strip())}"
        return _SUMS_ABOVE if self.sums.is_sum(row, self.is_data) else ""


def _distinct_texts(cells: pd.Series) -> list[str]:
    try:
        return [cell for cell in cells.unique().tolist() if isinstance(cell, str)]
    except (TypeError, NotImplementedError):  # lists, which cannot be hashed
        return []
