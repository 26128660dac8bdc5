"""What `check` found, as a page that can be sent."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING

import jinja2

from runner._text.check import EFFECT_NOTE, check_headline, check_sentences, drift_table

if TYPE_CHECKING:
    from runner._pipeline.check import Check

GENERATOR = "tabular-runner check"


def check_page(found: Check) -> str:
    """One HTML file that needs no other."""
    templates = jinja2.Environment(loader=jinja2.PackageLoader("runner._report"), autoescape=True)
    header, rows = drift_table(found)
    return templates.get_template("check.html").render(
        generator=GENERATOR,
        found=found,
        headline=check_headline(found),
        sentences=list(check_sentences(found)),
        header=header,
        rows=rows,
        note=EFFECT_NOTE,
        day=date.today().isoformat(),
    )
