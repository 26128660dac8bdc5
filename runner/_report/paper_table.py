"""The table of data sets by Candidates as CSV, Markdown and LaTeX, and the file of ranks."""

import re

from runner._report.abridging import one_line
from runner._report.elements import Cell, Row, Table
from runner._report.markup import escape_markdown
from runner._store.frames import to_csv
from runner._text.across_datasets import AcrossDatasets
from runner._wording import counted, figure

_LONGEST_NAME = 160
_LATEX_WORDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "±": "textpm",
}


def exported(across: AcrossDatasets) -> dict[str, str]:
    """The text of each file, by name."""
    table = score_table(across, with_spread=True)
    scores = across.scores.reset_index(names="dataset", allow_duplicates=True)
    files = {
        "comparison.csv": to_csv(scores),
        "comparison.md": _markdown(table),
        "comparison.tex": _latex(table),
    }
    return files | ({"ranks.csv": to_csv(across.ranks_frame())} if across.comparison else {})


def score_table(
    across: AcrossDatasets, names: list[str] | None = None, with_spread: bool = False
) -> Table:
    """Of these Candidates, or all. Each data set's best score is marked."""
    names, metrics = (
        names or list(across.scores),
        list(dict.fromkeys(m.name for m in across.metrics)),
    )
    best = across.merits.ge(across.merits.max(axis="columns") - 1e-12, axis="index")
    rows = []
    for (dataset, scores), metric in zip(across.scores.iterrows(), across.metrics, strict=True):
        cells = []
        for name in names:
            spread = across.spreads.at[dataset, name]
            text = figure(scores[name]) + (
                f" ± {figure(spread)}" if with_spread and spread >= 0 else ""
            )
            cells.append(Cell(text, marked=bool(best.at[dataset, name])))
        rows.append(Row([f"{dataset}{f' ({metric.name})' * (len(metrics) > 1)}", *cells]))
    if across.comparison:
        ranks = dict(zip(across.ranked, across.comparison.mean_ranks, strict=True))
        spelled = [f"{ranks[name]:.2f}" if name in ranks else "-" for name in names]
        rows.append(Row(["mean rank", *spelled], "aside"))
    fewest, most = min(across.splits), max(across.splits)
    splits = counted(most, "split") if fewest == most else f"{fewest} to {most} splits"
    caption = (
        f"Mean {' or '.join(metrics)}{' ± its standard deviation' * with_spread} over {splits}. "
        "The best on each data set is in bold."
    )
    return Table(["data set", *names], rows, range(1, len(names) + 1), caption=caption)


def _cells(row: Row) -> list[Cell]:
    return [Cell(cell) if isinstance(cell, str) else cell for cell in row.cells]


def _markdown(table: Table) -> str:
    def line(row: Row) -> str:
        texts = [
            f"{'**' * c.marked}{escape_markdown(one_line(c.text, _LONGEST_NAME))}{'**' * c.marked}"
            for c in _cells(row)
        ]
        return f"| {' | '.join(texts)} |"

    rule = "|---|" + "--:|" * (len(table.header) - 1)
    lines = [line(Row(table.header)), rule, *map(line, table.rows)]
    return "\n".join([*lines, "", escape_markdown(table.caption), ""])


def _latex(table: Table) -> str:
    def line(row: Row) -> str:
        texts = [(r"\textbf{%s}" if c.marked else "%s") % _escape(c.text) for c in _cells(row)]
        return "\\midrule\n" * (row.style == "aside") + " & ".join(texts) + r" \\"

    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape(table.caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        line(Row(table.header)),
        r"\midrule",
        *map(line, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])


def _escape(text: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        sign = found[0]
        if sign in "[*":  # after a line break, either would be read as its argument
            return f"{{{sign}}}"
        return rf"\{_LATEX_WORDS[sign]}{{}}" if sign in _LATEX_WORDS else rf"\{sign}"

    return re.sub(r"[\\~^<>|±&%$#_{}]|^[\[*]", escaped, one_line(text, _LONGEST_NAME))
