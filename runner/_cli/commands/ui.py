"""Opening MLflow's UI on the right store, at the latest sweep's leaderboard."""

from argparse import Namespace
from contextlib import suppress

from runner._cli.parsed_arguments import parse_words
from runner._cli.terminal import Terminal
from runner._errors import StorageError
from runner._store.folder import finished_runs, read_run
from runner._tracking.ports import choose_port
from runner._tracking.receipt import pages_of
from runner._tracking.resend import destination_of, is_own
from runner._tracking.server import serve
from runner._wording import shown


def execute(arguments: Namespace, terminal: Terminal) -> int:
    """Serve MLflow's UI on this machine until it is interrupted."""
    words = parse_words(arguments, 0, 0, ["tracking.uri"])
    latest_first = finished_runs(words.output_dir)[::-1]
    tracked = (run for run in map(read_run, latest_first) if run.tracking and is_own(run))
    destination = destination_of(next(tracked, None), words.keys, words.output_dir)
    pages = next(filter(None, (pages_of(folder, destination) for folder in latest_first)), ())
    if destination.site or destination.address.startswith("databricks"):
        terminal.say("These runs are logged to a server, which has its own UI.")
        terminal.addresses("MLflow", destination.links(pages))
        return 0
    if destination.database and not destination.database.exists():
        raise StorageError(
            f"There is no MLflow store at {shown(destination.database)}. Run a sweep first, set "
            "output_dir, or fill a new store from your runs with `sync`."
        )
    port = choose_port(arguments.port)

    def ready() -> None:
        terminal.addresses("MLflow", destination.links(pages, port))
        terminal.note("Press Ctrl-C to stop.")

    terminal.note("Starting MLflow's UI on 127.0.0.1.")
    with suppress(KeyboardInterrupt):
        serve(destination, port, ready, terminal.note)
    return 0
