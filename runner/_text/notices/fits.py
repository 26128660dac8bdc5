"""The sentences of the Notices about fits that warned, failed or were left out."""


def candidates_left_out(_: str, *, count: int, reason: str) -> str:
    return f"{count} {'candidates are' if count > 1 else 'candidate is'} left out: {reason}"


def not_explained(candidate: str, *, reason: str) -> str:
    return f"{candidate} has no importances. {reason}"


def final_fit_warned(candidate: str, *, warning: str) -> str:
    return f"Refitted on all rows, {candidate} warned: {warning}"


def final_fit_failed(candidate: str, *, reason: str) -> str:
    return f"{candidate} was not saved. {reason}"


def nothing_to_save(problem: str, *, asked: str | None) -> str:
    if asked is None:
        return f"No model was saved for {problem}, since no candidate has a score."
    return (
        f"No model was saved for {problem}, since {asked} has no score on every split. Choose "
        "another with save_model; the fits are reused."
    )


def not_registered(problem: str, *, name: str, checks: list[str]) -> str:
    if not checks:
        return f"Nothing was registered as '{name}', since no model was saved for {problem}."
    return (
        f"The model for {problem} was not registered as '{name}', since it failed the "
        f"{'checks' if len(checks) > 1 else 'check'} {', '.join(checks)}. The run is kept, and "
        "its warnings say what to change."
    )


def not_logged(_: str, *, reason: str, command: str, register: str | None) -> str:
    unregistered = f" Nothing was registered as '{register}'." if register else ""
    return (
        f"MLflow did not get this run: {reason}{unregistered} Nothing is lost; to send it later: "
        f"{command}"
    )
