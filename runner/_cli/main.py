"""The program's entry: choosing the command, and turning errors into exit statuses."""

import gc
import logging
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from importlib import import_module

from runner._cli.arguments import PROGRAM, parse
from runner._cli.interrupt import stop_on_interrupt
from runner._cli.streams import guard_streams, require_output
from runner._cli.terminal import Terminal
from runner._errors import RunnerError
from runner._secrets import hide_passwords, safe_argument
from runner._tracking.launch import early_worker


def start() -> None:
    """The entry of `python -m runner` and of the installed program."""
    # Most objects come from imports and live to the end; sweeping them again and again is slow.
    gc.set_threshold(100_000)
    guard_streams()
    with stop_on_interrupt():
        status = main(sys.argv[1:], is_own_process=True)
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str], is_own_process: bool = False) -> int:
    """Run one command, and return its exit status."""
    try:
        arguments = parse(argv)
        _set_up_logging(arguments.debug)
        with early_worker() if is_own_process and _may_log(arguments) else nullcontext():
            command = import_module(f"runner._cli.commands.{arguments.command}")
            status = int(command.execute(arguments, Terminal(getattr(arguments, "json", False))))
        with suppress(BrokenPipeError):
            require_output(
                f"The work is done and nothing is lost; `{PROGRAM} list` shows the runs."
            )
        return status
    except RunnerError as error:
        logging.getLogger("runner").debug("The error came from here", exc_info=True)
        Terminal().error(_without_secrets(str(error), argv))
    except MemoryError:
        Terminal().error(
            "There is not enough memory. Try engine.workers=1, or fewer rows, columns or "
            "candidates. Finished results are in the cache."
        )
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 0
    return 2


def _may_log(arguments: Namespace) -> bool:
    """Whether the arguments alone leave it likely that a sweep will be sent to MLflow."""
    if arguments.command != "sweep" or "tracking=none" in arguments.words:
        return False
    return not (arguments.cfg or arguments.info or arguments.dry_run or arguments.shell_completion)


def _without_secrets(message: str, argv: Sequence[str]) -> str:
    for word in argv:
        if (safe := safe_argument(word)) != word:
            for typed, shown in ((word, safe), (word.partition("=")[2], safe.partition("=")[2])):
                message = message.replace(typed, shown) if typed else message
    return hide_passwords(message)


def _set_up_logging(debug: bool) -> None:
    if debug:
        logging.basicConfig(format="%(name)s: %(message)s")
        logging.getLogger("runner").setLevel(logging.DEBUG)
    else:  # what matters to the user is said in our own words
        warnings.simplefilter("ignore")
        logging.getLogger().addHandler(logging.NullHandler())
