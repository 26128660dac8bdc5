"""Predicting a file's rows with a Run's saved model."""

import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from runner._cli.parsed_arguments import READER_KEYS, parse_words, reader_options
from runner._cli.streams import require_output
from runner._cli.terminal import Terminal
from runner._config.overrides import read_values
from runner._errors import ConfigError
from runner._files import explained, no_wider_than, replacing
from runner._io.formats import local_files
from runner._pipeline.predict import Extras, predict_file
from runner._store.folder import find_run, read_run
from runner._store.prediction_files import check_output, mark_as_predictions, prediction_writer
from runner._store.saved_model import SavedModel, choose_problem, saved_model_folder
from runner._text.notices import sentences
from runner._threads import thread_budget
from runner._wording import counted, figure

_HELD_IN_MEMORY = 1 << 24  # bytes


def execute(arguments: Namespace, terminal: Terminal) -> int:
    """Write the predictions, and print their scores if the rows have the target."""
    words = parse_words(arguments, 2, 2, READER_KEYS)
    run, source = read_run(find_run(words.operands[0], words.output_dir)), words.operands[1]
    output = arguments.output and Path(arguments.output).expanduser()
    keep = [name for text in arguments.keep for name in _columns(text)]
    if output:
        check_output(output, source, keep, arguments.force)
    if arguments.reasons is not None and arguments.reasons < 1:
        raise ConfigError(f"--reasons {arguments.reasons} is not valid. Give how many, such as 3.")
    terminal = Terminal(reserved=not output)
    folder = saved_model_folder(run, arguments.problem)
    model = SavedModel(folder, arguments.trust.split(","), thread_budget(None), terminal.note)
    if arguments.interval is not None:
        model.check_level(arguments.interval)
    extras = Extras(keep, arguments.interval, arguments.reasons or 0, arguments.force)
    problem, as_parquet = (
        choose_problem(run, arguments.problem),
        bool(output) and output.suffix.lower() == ".parquet",
    )
    with (
        no_wider_than(local_files(source)),
        _held_back(output) as file,
        prediction_writer(file, as_parquet) as write,
    ):
        done = predict_file(model, problem, source, reader_options(words), extras, write)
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


@contextmanager
def _held_back(output: Path | None) -> Iterator[BinaryIO]:
    """Yield a file whose content reaches the output, or standard output, only if all went well."""
    if output:
        with replacing(output) as scratch, scratch.open("wb") as file:
            yield file
        mark_as_predictions(output)
        return
    with (
        explained(Path(tempfile.gettempdir())),
        tempfile.SpooledTemporaryFile(_HELD_IN_MEMORY) as held,
    ):
        yield cast(BinaryIO, held)
        held.seek(0)
        shutil.copyfileobj(held, sys.stdout.buffer)
    require_output("The run is untouched; write the predictions elsewhere, as with -o FILE.csv.")
