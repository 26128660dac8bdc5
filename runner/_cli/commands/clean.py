"""Freeing the cache's space."""

from argparse import Namespace

from rich.filesize import decimal

from runner._cli.parsed_arguments import parse_words
from runner._cli.terminal import Terminal
from runner._execution.cache import Cache
from runner._wording import shown


def execute(arguments: Namespace, terminal: Terminal) -> int:
    """Empty the cache, or under --dry-run say how large it is."""
    cache = Cache(parse_words(arguments, 0, 0).output_dir)
    size, place = decimal(cache.size()), shown(cache.folder)
    if arguments.dry_run:
        terminal.say(f"The cache in {place} takes {size}.")
    else:
        cache.clear()
        terminal.say(f"Freed {size} in {place}. Runs and MLflow are untouched.")
    return 0
