"""The commands and their flags."""

import argparse
import shlex
from collections.abc import Sequence
from typing import NoReturn

from runner._errors import ConfigError, did_you_mean
from runner._secrets import safe_argument
from runner._version import __version__

PROGRAM = "python -m runner"
COMMANDS = {
    "list": ("", "show the models, data sets, keys and runs"),
    "ui": ("", "open MLflow's UI on 127.0.0.1"),
    "report": ("RUN", "write a run's report again"),
    "compare": ("RUN RUN...", "rank runs together, and show how they differ"),
    "reproduce": ("RUN", "fit again and compare every score"),
    "predict": ("RUN FILE", "predict new rows with the saved model"),
    "sync": ("[RUN]", "send MLflow what it is missing"),
    "clean": ("", "free the cache's space"),
}
_LISTED = "\n".join(f"  {f'{name} {use}':22}{text}" for name, (use, text) in COMMANDS.items())
_GUIDE = f"""\
examples:
  {PROGRAM} model=logreg C=0.1,1,10 -m
  {PROGRAM} model=forest dataset=iris depth=2,3,null n_estimators=5,50 -m
  {PROGRAM} dataset=my.csv dataset.target=churn model=logreg,forest -m
  {PROGRAM} dataset=my.csv dataset.target=churn experiment=auto

main keys (`list` shows them all):
  model       logreg, linreg, tree, forest, boost, mlp, and more
  C           penalty strength: larger shrinks more (scikit-learn's C is 1/C)
  alpha       learning rate of gradient descent
  depth       maximum depth of a tree; n_estimators is the number of trees
  dataset     wdbc, iris, wine, digits, diabetes, or a file with dataset.target
  split       random, kfold, group, time or holdout; split.repeats is how many
  metric      the one that ranks: accuracy or rmse unless set
  search      grid, race, tpe or random; search.budget is in seconds
  experiment  a YAML that holds a whole study; auto finds the best model
  engine      local or dask
  tracking    mlflow or none
  output_dir  where runs, the cache and the MLflow store go (outputs)

commands (each has its own --help; RUN is a folder, its name or `latest`):
{_LISTED}

exit status: 0 done; 1 a candidate failed, a model was not saved or registered,
or a reproduction differs; 2 bad arguments, config or data; 130 interrupted.
"""
_KEYS_HELP = {
    "ui": "output_dir, tracking.uri",
    "compare": "output_dir, metric",
    "sync": "output_dir, tracking.uri, tracking.experiment",
    "reproduce": "output_dir; dataset and split.test_path for files that have moved",
    "predict": "output_dir; dataset.encoding, .sep and the like for FILE",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ConfigError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """`words` are the arguments that are not flags; `typed` is the whole command line."""
    first = next((word for word in argv if word != "--debug"), "")
    command = first if first in COMMANDS else "sweep"
    if command == "sweep" and first.isalpha() and (hint := did_you_mean(first, COMMANDS)):
        raise ConfigError(f"'{first}' is neither a command nor KEY=VALUE.{hint}")
    rest = list(argv)
    if command != "sweep":
        rest.remove(command)
    arguments = parser_of(command).parse_intermixed_args(rest)
    arguments.command = command
    arguments.typed = f"{PROGRAM} {shlex.join(map(safe_argument, argv))}".strip()
    return arguments


def parser_of(command: str) -> argparse.ArgumentParser:
    parser = _sweep_parser() if command == "sweep" else _command_parser(command)
    flag = parser.add_argument
    if command in ("sweep", "list"):
        flag("--config-dir", "-cd", metavar="DIR", help="a folder of your own YAML, which wins")
    if command == "list":
        flag("--all", action="store_true", help="show every run, and nothing else")
    if command == "ui":
        flag("--port", type=int, help="the port; 5000, or the next free one, unless given")
    if command == "clean":
        flag("--dry-run", action="store_true", help="say how much there is, and free nothing")
    if command == "predict":
        flag("-o", "--output", metavar="OUT", help="the CSV to write, else standard output")
        flag("--keep", action="append", default=[], metavar="COLUMNS", help="copy these to OUT")
        flag(
            "--interval",
            type=float,
            metavar="SHARE",
            help="add bounds that hold this share, as 0.9",
        )
        flag("--problem", help="its number or label, if the run has several")
        flag(
            "--force",
            action="store_true",
            help="go on although the rows are unlike training's, or OUT is not ours",
        )
    if command in ("predict", "reproduce"):
        flag("--trust", default="", metavar="NAMES", help="let these classes run their code")
    flag("--debug", action="store_true", help="show tracebacks and libraries' warnings")
    return parser


def _sweep_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        PROGRAM,
        usage=f"{PROGRAM} [KEY=VALUE ...] [-m] [options]\n       {PROGRAM} COMMAND ...",
        description="Find out which model and settings suit a table, and how sure that is.",
        epilog=_GUIDE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    flag = parser.add_argument
    flag("words", nargs="*", metavar="KEY=VALUE", help="a setting; with -m, KEY=A,B sweeps it")
    flag("-m", "--multirun", action="store_true", help="sweep over every list of values")
    flag("--dry-run", action="store_true", help="show the candidates and fits; fit nothing")
    flag("--json", action="store_true", help="print run.json, and nothing else")
    flag("--cfg", "-c", choices=["job"], help="print the composed config; fit nothing")
    flag("--config-name", "-cn", metavar="NAME", help="the primary YAML, if not config.yaml")
    flag("--version", action="version", version=f"tabular-runner {__version__}")
    return parser


def _command_parser(command: str) -> argparse.ArgumentParser:
    use, text = COMMANDS[command]
    parser = _Parser(
        f"{PROGRAM} {command}",
        usage=f"{PROGRAM} {command} {use} [KEY=VALUE ...] [options]".replace("  ", " "),
        description=f"{text[0].upper()}{text[1:]}.",
        allow_abbrev=False,
    )
    keys = _KEYS_HELP.get(command, "output_dir")
    parser.add_argument("words", nargs="*", metavar="KEY=VALUE", help=keys)
    return parser
