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
    "check": ("RUN FILE", "test whether the saved model still holds on new rows"),
    "warmup": ("", "compile the tree and boosting code now"),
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
  split       auto, random, kfold, group, time or holdout
  metric      the one that ranks; unless set, it suits the target
  search      grid, race, tpe or random; search.budget is in seconds
  experiment  a YAML that holds a whole study; auto finds the best model
  engine      local or dask
  tracking    mlflow or none
  output_dir  where runs, the cache and the MLflow store go (outputs)

commands (each has its own --help; RUN is a folder, its name or `latest`):
{_LISTED}

exit status: 0 done; 1 a candidate failed, a model was not saved or registered,
a check failed or a reproduction differs; 2 bad arguments, config or data;
130 interrupted.
"""
_INFO = ("all", "config", "defaults", "defaults-tree", "searchpath")
_KEYS_HELP = {
    "ui": "output_dir, tracking.uri",
    "compare": "output_dir, metric",
    "sync": "output_dir, tracking.uri, tracking.experiment, tracking.register",
    "reproduce": "output_dir; dataset and split.test_path for files that have moved",
    "check": "output_dir, tracking.uri; dataset.encoding, .table and the like for FILE",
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
    for place, word in enumerate(rest):  # --info may stand before a setting
        if word in ("--info", "-i") and "=" in "".join(rest[place + 1 : place + 2]):
            rest[place] = "--info=all"
    if command != "sweep":
        rest.remove(command)
    arguments = parser_of(command).parse_intermixed_args(rest)
    arguments.command = command
    arguments.typed = f"{PROGRAM} {shlex.join(map(safe_argument, argv))}".strip()
    return arguments


def parser_of(command: str) -> argparse.ArgumentParser:
    """Return the parser of one command's arguments."""
    parser = _sweep_parser() if command == "sweep" else _command_parser(command)
    flag = parser.add_argument
    if command in ("sweep", "list"):
        flag("--config-dir", "-cd", metavar="DIR", help="a folder of your own YAML, which wins")
    if command == "list":
        flag("--all", action="store_true", help="show every run, and nothing else")
        flag("--json", action="store_true", help="print the runs as JSON, and nothing else")
        flag(
            "--filter",
            action="append",
            default=[],
            metavar="FIELD=TEXT",
            help="only such runs, as dataset=churn",
        )
        flag("--sort", metavar="FIELD", help="order the runs by a field; score puts the best first")
    if command == "check":
        flag(
            "--against", metavar="RUN", help="the model in service: a run, or models:/NAME/VERSION"
        )
        flag("-o", "--output", metavar="PAGE", help="the HTML page to write")
        flag("--json", action="store_true", help="print the result as JSON, and nothing else")
    if command == "ui":
        flag("--port", type=int, help="the port; 5000, or the next free one, unless given")
    if command == "clean":
        flag("--dry-run", action="store_true", help="say how much there is, and free nothing")
    if command == "predict":
        flag("-o", "--output", metavar="OUT", help="the CSV or Parquet file, else standard output")
        flag("--keep", action="append", default=[], metavar="COLUMNS", help="copy these to OUT")
        flag(
            "--interval",
            type=float,
            metavar="SHARE",
            help="add bounds that hold this share, as 0.9",
        )
        flag("--reasons", type=int, metavar="N", help="add each row's N largest effects")
        flag(
            "--force",
            action="store_true",
            help="go on although the rows are unlike training's, or OUT is not ours",
        )
    if command in ("predict", "check"):
        flag("--problem", help="its number or label, if the run has several")
    if command in ("predict", "reproduce", "check"):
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
    flag("--package", "-p", metavar="KEY", help="with --cfg job, print only this part")
    flag("--resolve", action="store_true", help="with --cfg job, fill in each ${...}")
    flag(
        "--info",
        "-i",
        nargs="?",
        const="all",
        choices=_INFO,
        metavar="PART",
        help="show where the config comes from",
    )
    flag("--shell-completion", "-sc", action="store_true", help="with install=bash, zsh or fish")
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
