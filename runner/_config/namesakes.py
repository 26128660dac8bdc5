"""Files in the working folder that a name could be meant for, but that would not be read."""

from collections.abc import Iterator
from pathlib import Path

from runner._config.groups import SHIPPED
from runner._config.keys import GROUPS
from runner._config.parse import Request
from runner._errors import ConfigError
from runner._notices import Notice


def refuse_namesakes(request: Request) -> None:
    """Stop if a chosen option has the very name of a YAML or a data file of the user's."""
    chosen = [(group, choice) for group in GROUPS for choice in request.choices(group)]
    causes = []
    for group, name in [("experiment", request.experiment), *chosen]:
        is_option = isinstance(name, str) and name.isidentifier()
        if (
            is_option
            and name not in request.groups.objects
            and _is_overlooked(request, f"{group}/{name}.yaml")
        ):
            causes.append(
                f"{group}={name} could be the shipped one or your conf/{group}/{name}.yaml. For "
                "yours, add --config-dir conf; for the shipped one, rename yours."
            )
    for name in _named_datasets(request):
        if Path(name).is_file():
            causes.append(
                f"dataset={name} could be the data set of that name or your file {name}. For the "
                f"file, write dataset=./{name}; for the data set, rename the file."
            )
    if causes:
        raise ConfigError(" ".join(causes))


def unread_files(request: Request) -> Iterator[Notice]:
    """Notices of files that the request does not name, but may have been thought to."""
    if _is_overlooked(request, "config.yaml"):
        yield Notice("primary_file_not_read", "conf/config.yaml")
    for name in _named_datasets(request):
        if request.groups.is_users(f"dataset/{name}"):
            continue
        if files := sorted(file.name for file in Path().glob(f"{name}.*") if _is_table(file)):
            yield Notice("bundled_data_used", name, {"file": files[0]})


def _named_datasets(request: Request) -> list[str]:
    """The data sets that were asked for by an option's name, and not by a path."""
    options = request.groups.options("dataset")
    return [choice for choice in request.asked.get("dataset", ()) if choice in options]


def _is_overlooked(request: Request, name: str) -> bool:
    """Whether ./conf has another version of a shipped file, and no --config-dir is given."""
    theirs, ours = Path("conf", name), SHIPPED / name
    if request.groups.user_folder or not (ours.is_file() and theirs.is_file()):
        return False
    return theirs.read_bytes().splitlines() != ours.read_bytes().splitlines()


def _is_table(file: Path) -> bool:
    return file.is_file() and file.suffix not in (".py", ".ipynb", ".md", ".yaml", ".html", ".log")
