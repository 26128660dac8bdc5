"""Completing commands, keys and values in a shell, asked for as Hydra does: -sc install=bash."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise

from runner._cli.arguments import COMMANDS, parser_of
from runner._config.groups import Groups
from runner._config.keys import GROUPS, KEYS
from runner._errors import ConfigError
from runner._models.table import MODELS

_COMMAND = "tabular-runner"
_SCRIPTS = {
    "bash": """\
_tabular_runner() {{
    local IFS=$'\\n'
    local line="${{COMP_LINE:0:${{COMP_POINT:-9999}}}}"
    COMPREPLY=($(COMP_LINE="$line" {python} -m runner -sc query=bash 2>/dev/null))
}}
complete -o nospace -o default -F _tabular_runner {command}
""",
    "fish": """\
function _tabular_runner
    env COMP_LINE=(commandline -cp) {python} -m runner -sc query=fish 2>/dev/null
end
complete -c {command} -a '(_tabular_runner)'
""",
}
_SCRIPTS["zsh"] = (
    f"autoload -Uz compinit bashcompinit; compinit -u; bashcompinit\n{_SCRIPTS['bash']}"
)
_REMOVALS = dict.fromkeys(("bash", "zsh"), f"complete -r {_COMMAND}\n") | {
    "fish": f"complete -e -c {_COMMAND}\n"
}


def complete(words: Sequence[str], config_dir: str | None) -> str:
    """The script that installs or removes completion, or the completions of $COMP_LINE."""
    action, _, shell = (words[0] if len(words) == 1 else "").partition("=")
    if action not in ("install", "uninstall", "query") or shell not in _SCRIPTS:
        raise ConfigError(
            f'-sc takes install=bash, zsh or fish, as in: eval "$({_COMMAND} -sc install=bash)".'
        )
    if action == "install":
        return _SCRIPTS[shell].format(python=shlex.quote(sys.executable), command=_COMMAND)
    if action == "uninstall":
        return _REMOVALS[shell]
    *before, last = re.split(r"\s+", os.environ.get("COMP_LINE", ""))
    for flag, value in pairwise(before):
        config_dir = value if flag in ("--config-dir", "-cd") else config_dir
    found = sorted(
        word for word in _words(before[1:], last, Groups(config_dir)) if word.startswith(last)
    )
    if shell == "bash" and "=" in last:  # bash takes what follows = for a word of its own
        found = [word.partition("=")[2] for word in found]
    return "".join(f"{word}\n" for word in found)


def _words(before: Sequence[str], last: str, groups: Groups) -> Iterator[str]:
    command = next((word for word in before if word in COMMANDS), "sweep")
    if last.startswith("-"):
        yield from re.findall(r"(?<![\w-])--?[a-z][\w-]*", parser_of(command).format_help())
    if command != "sweep":
        yield "latest"
        return
    models = [name for word in before if word.startswith("model=") for name in word[6:].split(",")]
    keys = {
        k: key
        for name in models or MODELS
        if name in MODELS
        for k, key in MODELS[name].KEYS.items()
    } | KEYS
    name, equals, typed = last.partition("=")
    if not equals:
        yield from (f"{key}=" for key in (*GROUPS, "experiment", *keys))
        yield from COMMANDS if not before else ()
    elif name in (*GROUPS, "experiment") or name in keys:
        is_flag = name in keys and keys[name].expects == "true or false"
        values = (
            ("true", "false")
            if is_flag
            else keys[name].choices
            if name in keys
            else groups.options(name)
        )
        earlier = typed[: typed.rfind(",") + 1]
        yield from (f"{name}={earlier}{value}" for value in values)
