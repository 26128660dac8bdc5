"""The program's entry: choosing the command, and turning errors into exit statuses."""

import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from runner._cli.arguments import parse
from runner._cli.interrupt import stop_on_interrupt
from runner._cli.terminal import Terminal
from runner._errors import RunnerError
from runner._secrets import hide_passwords


def start() -> None:
    # Most objects come from imports and live to the end; sweeping them again and again is slow.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    with stop_on_interrupt():
        status = main(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str]) -> int:
    arguments = None
    try:
        arguments = parse(argv)
        _set_up_logging(arguments.debug)
        command = import_module(f"runner._cli.commands.{arguments.command}")
        return int(command.execute(arguments, Terminal(getattr(arguments, "json", False))))
    except RunnerError as error:
        logging.getLogger("runner").debug("The error came from here", exc_info=True)
        Terminal().error(hide_passwords(str(error)))
    except MemoryError:
        Terminal().error(
            "There is not enough memory. Try engine.workers=1, or fewer rows, columns or "
            "Candidates. Finished Results are in the cache."
        )
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return 2


def _set_up_logging(debug: bool) -> None:
    if debug:
        logging.basicConfig(format="%(name)s: %(message)s")
        logging.getLogger("runner").setLevel(logging.DEBUG)
    else:  # what matters to the user is said in our own words
        warnings.simplefilter("ignore")
        logging.getLogger().addHandler(logging.NullHandler())
