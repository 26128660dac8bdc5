"""Checking a saved model on new rows."""

import sys
import tempfile
from argparse import Namespace
from datetime import datetime
from pathlib import Path

from runner._cli.parsed_arguments import READER_KEYS, parse_words, reader_options
from runner._cli.terminal import Terminal
from runner._errors import ConfigError
from runner._files import no_wider_than, write_file
from runner._io.formats import local_files
from runner._pipeline.check import Promise, check, promise_of_run, promise_of_version
from runner._records import to_document
from runner._report.check_page import GENERATOR, check_page
from runner._store.folder import find_run, read_run, to_json
from runner._text.check import EFFECT_NOTE, check_headline, check_sentences, drift_table
from runner._tracking.resend import destination_of
from runner._wording import shown

_MOST_COLUMNS = 15


def execute(arguments: Namespace, terminal: Terminal) -> int:
    """Print what was found, and write it as a page. The status is 1 if the check fails."""
    words = parse_words(arguments, 2, 2, [*READER_KEYS, "tracking.uri"])
    name, source = words.operands
    page = _page(arguments.output, words.output_dir)
    with tempfile.TemporaryDirectory() as scratch:

        def promise(name: str, which: str | None) -> Promise:
            trust = arguments.trust.split(",")
            if not name.startswith("models:/"):
                return promise_of_run(
                    read_run(find_run(name, words.output_dir)), which, trust, terminal.note
                )
            typed = {key: value for key, value in words.keys.items() if key == "tracking.uri"}
            destination = destination_of(None, typed, words.output_dir)
            return promise_of_version(
                name, destination, Path(tempfile.mkdtemp(dir=scratch)), trust, terminal.note
            )

        checked = promise(name, arguments.problem)
        rival = promise(arguments.against, arguments.problem) if arguments.against else None
        found = check(checked, source, reader_options(words), rival)
    with no_wider_than(local_files(source)):
        write_file(page, check_page(found))
    terminal.say(check_headline(found), "bold red" if found.failures else "bold green")
    terminal.say(" ".join(check_sentences(found)))
    if found.drift:
        header, rows = drift_table(found)
        terminal.say()
        terminal.table(header, rows[:_MOST_COLUMNS], right=[3])
        more = (
            f" The page has {len(rows) - _MOST_COLUMNS:,} more."
            if len(rows) > _MOST_COLUMNS
            else ""
        )
        terminal.say(EFFECT_NOTE + more, "dim")
    for text in found.warnings:
        terminal.warn(text)
    terminal.address("Page", shown(page))
    if arguments.json:
        document = {
            "format": 1,
            "passed": not found.failures,
            **to_document(found),
            "page": str(page),
        }
        sys.stdout.write(to_json(document, ascii_only=True))
    return 1 if found.failures else 0


def _page(typed: str | None, output_dir: Path) -> Path:
    if typed is None:
        return output_dir / "checks" / f"{datetime.now():%Y%m%d-%H%M%S-%f}.html"
    page = Path(typed).expanduser().absolute()
    if (
        page.suffix.lower() != ".html"
        or page.is_dir()
        or (page.exists() and GENERATOR.encode() not in page.read_bytes())
    ):
        raise ConfigError(f"-o {typed} must be a new .html file, or the page of an earlier check.")
    return page
