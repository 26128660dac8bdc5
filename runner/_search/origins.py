"""Where a Search got each Candidate, as JSON from which a replay makes the same one again.

An origin is `{"grid": place}` or `{"space": number, "draws": {key: value or place}}`. It may also
have a "variant" of prepare.without=each and, on a share of a large table's rows, a "rung".
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from runner._config.spaces import SearchOptions
from runner._errors import ConfigError
from runner._execution.problem import Problem
from runner._execution.suitability import adapted
from runner._models.candidate import Candidate


def listed_candidates(problem: Problem, options: SearchOptions) -> list[Candidate]:
    """What a Search tries first: the portfolio if it samples, and else the grid."""
    if not options.samples:
        return [replace(c, origin={"grid": place}) for place, c in enumerate(problem.candidates)]
    listed = (space.candidate({}) for space in options.spaces if space.listed)
    return [found for candidate in listed for found in suited(candidate, problem)[:1]]


def suited(candidate: Candidate, problem: Problem) -> list[Candidate]:
    """The Candidate as it is on the Problem's data, then its variants; none if it does not suit."""
    if all(other.model != candidate.model for other in problem.candidates):
        return []
    try:
        first, *variants = adapted(candidate, problem.dataset, problem.goal)
    except ConfigError:
        return []
    numbered = enumerate(variants, 1)
    return [first, *(replace(c, origin={**c.origin, "variant": place}) for place, c in numbered)]


def family(origin: Mapping[str, Any], problem: Problem, options: SearchOptions) -> list[Candidate]:
    """The sampled Candidate of this origin and all its variants, on its rung."""
    drawn = options.spaces[origin["space"]].candidate(origin["draws"])
    return [on_rung(found, origin.get("rung", 0)) for found in suited(drawn, problem)]


def rebuilt(
    origin: Mapping[str, Any], problem: Problem, options: SearchOptions
) -> Candidate | None:
    """None if the config does not have it."""
    try:
        if "grid" in origin:
            return on_rung(problem.candidates[origin["grid"]], origin.get("rung", 0))
        return family(origin, problem, options)[origin.get("variant", 0)]
    except LookupError:
        return None


def on_rung(candidate: Candidate, rung: int) -> Candidate:
    """The Candidate with its share of the training rows halved `rung` times."""
    if rung == 0:
        return candidate
    share = float(f"{candidate.preparation.train_share / 2**rung:.2g}")
    preparation = replace(candidate.preparation, train_share=share)
    return replace(candidate, preparation=preparation, origin={**candidate.origin, "rung": rung})
