"""Predicting a file's rows with a Run's saved model."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from runner._cli.parsed_arguments import parse_words
from runner._cli.streams import require_output
from runner._cli.terminal import Terminal
from runner._config.overrides import read_values
from runner._errors import ConfigError
from runner._files import replacing
from runner._io.options import DatasetOptions
from runner._pipeline.predict import predict_file
from runner._store.folder import find_run, read_run
from runner._store.saved_model import SavedModel, saved_model_folder
from runner._text.notices import sentences
from runner._threads import thread_budget
from runner._wording import counted, figure

_FIXED_BY_TRAINING = ("name", "builtin", "path", "target", "drop", "keep", "categorical", "task")
_READER_KEYS = [
    f"dataset.{field.name}"
    for field in fields(DatasetOptions)
    if field.name not in (*_FIXED_BY_TRAINING, "positive", "numeric")
]


def execute(arguments: Namespace, terminal: Terminal) -> int:
    words = parse_words(arguments, 2, 2, _READER_KEYS)
    run, source = read_run(find_run(words.operands[0], words.output_dir)), Path(words.operands[1])
    output = arguments.output and Path(arguments.output).expanduser()
    if output:
        _check_output(output, source)
    terminal = Terminal(reserved=not output)
    model = SavedModel(
        saved_model_folder(run, arguments.problem),
        trust=arguments.trust.split(","),
        threads=thread_budget(None),
        note=terminal.note,
    )
    if arguments.interval is not None:
        model.check_level(arguments.interval)
    reader = {key.removeprefix("dataset."): value for key, value in words.keys.items()}
    options = DatasetOptions(name=source.name, **reader)
    keep = [name for text in arguments.keep for name in _columns(text)]
    with _writer(output) as write:
        done = predict_file(model, source.expanduser(), options, keep, write, arguments.interval)
    terminal.say(f"Predicted {counted(done.rows, 'row')}{f' into {output}' if output else ''}.")
    if done.scores:
        terminal.say()
        terminal.table(
            [f"on {counted(done.scored_rows, 'row')} with a target", "score"],
            [[name, figure(value)] for name, value in done.scores.items()],
            right=[1],
        )
    for text in sentences(done.warnings):
        terminal.warn(text)
    return 0


def _columns(text: str) -> list[str]:
    return list(read_values("dataset.keep", text if text[:1] == "[" else f"[{text}]")[0])


def _check_output(output: Path, source: Path) -> None:
    if output.exists() and source.exists() and output.samefile(source):
        raise ConfigError(f"-o {output} would replace the file being read. Choose another name.")
    if output.is_dir() or output.suffix.lower() not in ("", ".csv", ".txt"):
        raise ConfigError(f"-o {output}: predictions are written as CSV. Name a .csv file.")


def _write_out(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    require_output("The run is untouched; write the predictions elsewhere, as with -o FILE.csv.")


@contextmanager
def _writer(output: Path | None) -> Iterator[Callable[[bytes], object]]:
    """A file appears only when it is complete."""
    if output is None:
        yield _write_out
    else:
        with replacing(output) as scratch, scratch.open("wb") as file:
            yield file.write
