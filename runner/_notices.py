"""A Notice: something that the user should know, as facts. `_text.notices` words it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Notice:
    """A stable `code`, the `subject` that it is about, and the `facts` that its sentence needs.

    The subject is a column, a file or a Candidate, as a reader is shown it. Notices that differ in
    their subject but share a code are told as one.
    """

    code: str
    subject: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)


class Private(str):
    """A fact that quotes the data, such as a cell. The report and MLflow leave it out."""
