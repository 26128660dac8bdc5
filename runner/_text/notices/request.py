"""The sentences of the Notices about keys and models of a request."""

from collections.abc import Sequence


def key_given_twice(key: str, *, old: str, new: str) -> str:
    return f"{key} is given twice; {new} replaces {old} (for both, use one list and -m)."


def key_reaches_no_model(key: str, *, values: str, models: Sequence[str]) -> str:
    winners = " and ".join(f"{model}.{key}" for model in models)
    return f"{key}={values} reaches no model, because of {winners}. Leave it out."


def key_has_two_meanings(
    key: str,
    *,
    values: str,
    models: Sequence[str],
    our_model: str,
    our_meaning: str,
    other_model: str,
    other_meaning: str,
) -> str:
    separately = " ".join(f"{model}.{key}={values}" for model in models)
    return (
        f"{key} means two things here. In {our_model} it is the {our_meaning}; in a class such as "
        f"{other_model}'s it is {other_meaning}. Give each its own values, as in {separately}."
    )


def scaling_changes_nothing(key: str) -> str:
    return f"{key} changes nothing here: trees use only the order of values."


def model_not_installed(model: str, *, package: str) -> str:
    return f"model={model} is left out: {package} is not installed."


def object_left_out(name: str) -> str:
    return (
        f"models= has {name}, which this sweep leaves out. To fit an object, add its name to "
        "`model`."
    )


def primary_file_not_read(path: str) -> str:
    return f"Your {path} is not read. To use it, add --config-dir conf."


def bundled_data_used(name: str, *, file: str) -> str:
    return (
        f"dataset={name} is the data set that comes with tabular-runner. For your own file, write "
        f"dataset={file}."
    )
