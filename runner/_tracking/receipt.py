"""The note in a Run's folder of where in MLflow it went."""

from contextlib import suppress
from pathlib import Path

from runner._digest import digest
from runner._errors import StorageError
from runner._files import write_file
from runner._secrets import safe_address
from runner._store.folder import read_json, to_json
from runner._tracking.destination import Destination, Pages

FORMAT = 1


def write_receipt(run: Path, destination: Destination, pages: Pages) -> None:
    """Note in a Run's folder where its leaderboards are in MLflow."""
    receipt = {"format": FORMAT, "store": _store(destination), "page": pages[0][1], "pages": pages}
    with suppress(StorageError):  # a read-only Run can be sent all the same
        write_file(run / "mlflow.json", to_json(receipt), durable=False)


def pages_of(run: Path, destination: Destination) -> Pages:
    """The Run's leaderboards, if it was last sent there."""
    with suppress(StorageError, KeyError, TypeError):
        receipt = read_json(run / "mlflow.json")
        if receipt["store"] == _store(destination):
            return list(receipt.get("pages") or [("", receipt["page"])])
    return []


def _store(destination: Destination) -> str:
    return digest(safe_address(destination.address))[:8] if destination.uri else "output_dir"
