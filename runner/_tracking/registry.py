"""Registering a logged model so that the latest version is always that of the latest Run."""

from typing import Any

import mlflow

from runner._digest import digest
from runner._tracking.connection import CHECKSUM_TAG, CREATED_TAG, Connection, unless_it_exists
from runner._tracking.schema_check import require_current_schema

_URI_TAG = "tabular_runner.uri"
_REGISTERED_TAG = "tabular_runner.registered"  # on a run; it outlives the version


def register(
    connection: Connection, name: str, uri: str, source: Any, tags: dict[str, str]
) -> None:
    """Make the model at `uri` a version of `name`, unless it is one or was deleted as one.

    `source` is its run, and `tags` has its checksum and the time when its Run was made.
    """
    if (address := mlflow.get_registry_uri()) != connection.destination.address:
        require_current_schema(address)
    client, run_id, checksum = connection.client, source.run_id, tags[CHECKSUM_TAG]
    mark = f"{_REGISTERED_TAG}.{digest(name, checksum)[:12]}"
    restores = connection.destination.restores_versions
    was_registered = mark in client.get_run(run_id).data.tags
    if restores or not was_registered:
        with unless_it_exists():  # some registries refuse to search for a name that they lack
            client.create_registered_model(name)
    versions = _versions(client, name, run_id)
    own = [
        v for v in versions if v.run_id == run_id and v.tags.get(CHECKSUM_TAG, checksum) == checksum
    ]
    if was_registered and not own and not restores:
        return
    # A version whose logged model was deleted leads nowhere.
    working = [version for version in own if version.tags.get(_URI_TAG, uri) == uri]
    latest = versions[-1] if versions else None
    is_superseded = latest is not None and _created(latest) > int(tags[CREATED_TAG])
    if working and (is_superseded or working[-1] is latest or not restores):
        version, is_new = working[-1].version, False
        if restores and not is_superseded:
            client.set_model_version_tag(name, version, CREATED_TAG, tags[CREATED_TAG])
    else:
        version, is_new = (
            mlflow.register_model(uri, name, tags={**tags, _URI_TAG: uri}).version,
            True,
        )
        if latest is not None and is_superseded and _URI_TAG in latest.tags:
            # This Run arrived late, and the registry counts the last to arrive as the latest.
            mlflow.register_model(latest.tags[_URI_TAG], name, tags=latest.tags)
    client.set_tag(run_id, mark, str(version))
    if is_new or restores:
        connection.tell(registered=(name, str(version)))


def _versions(client: Any, name: str, run_id: str) -> list[Any]:
    """Oldest first."""
    # MLflow's queries have no escapes, so a name must be put in the quotes that it lacks.
    quote = next((sign for sign in "'\"" if sign not in name), None)
    query = f"name = {quote}{name}{quote}" if quote else f"run_id = '{run_id}'"
    found = [version for version in client.search_model_versions(query) if version.name == name]
    return sorted(found, key=lambda version: int(version.version))


def _created(version: Any) -> int:
    return int(version.tags.get(CREATED_TAG, version.creation_timestamp))
