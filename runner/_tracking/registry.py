"""Registering a logged model so that the latest version is always that of the latest Run."""

from typing import Any

import mlflow

from runner._tracking.connection import CHECKSUM_TAG, CREATED_TAG, Connection, unless_it_exists
from runner._tracking.schema_check import require_current_schema

_URI_TAG = "tabular_runner.uri"


def register(
    connection: Connection, name: str, uri: str, run_id: str, checksum: str, created: int
) -> None:
    """`checksum` is the saved model's, and `created` is when its Run was made."""
    if (address := mlflow.get_registry_uri()) != connection.destination.address:
        require_current_schema(address)
    versions = _versions(connection.client, name, run_id)
    own = [
        version
        for version in versions
        if version.run_id == run_id and version.tags.get(CHECKSUM_TAG, checksum) == checksum
    ]
    latest = versions[-1] if versions else None
    is_superseded = latest is not None and _created(latest) > created
    if own and (is_superseded or own[-1] is latest):
        connection.tell(registered=(name, str(own[-1].version)))
    if own and is_superseded:
        return
    if own and own[-1] is versions[-1]:
        connection.client.set_model_version_tag(name, own[-1].version, CREATED_TAG, str(created))
        return
    tags = {CHECKSUM_TAG: checksum, CREATED_TAG: str(created), _URI_TAG: uri}
    version = mlflow.register_model(uri, name, tags=tags).version
    connection.tell(registered=(name, str(version)))
    if latest is not None and is_superseded and _URI_TAG in latest.tags:
        # This Run arrived late, and the registry counts the last to arrive as the latest.
        mlflow.register_model(latest.tags[_URI_TAG], name, tags=latest.tags)


def _versions(client: Any, name: str, run_id: str) -> list[Any]:
    """Oldest first."""
    # MLflow's queries have no escapes, so a name must be put in the quotes that it lacks.
    quote = next((sign for sign in "'\"" if sign not in name), None)
    query = f"name = {quote}{name}{quote}" if quote else f"run_id = '{run_id}'"
    with unless_it_exists():  # some registries refuse to search for a name that they lack
        client.create_registered_model(name)
    found = [version for version in client.search_model_versions(query) if version.name == name]
    return sorted(found, key=lambda version: int(version.version))


def _created(version: Any) -> int:
    return int(version.tags.get(CREATED_TAG, version.creation_timestamp))
