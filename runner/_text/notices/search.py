"""The sentences of the Notices about what a search had to leave undone."""

_GO_ON = "Raise search.budget: the run goes on from the cache."


def candidates_untried(_: str, *, untried: int, listed: int) -> str:
    return (
        f"The time ran out before {untried:,} of the {listed:,} candidates could be tried. {_GO_ON}"
    )


def splits_cut(_: str, *, fitted: int, planned: int) -> str:
    return f"There was time for only {fitted:,} of the {planned:,} splits. {_GO_ON}"


def rows_cut(_: str, *, share: float) -> str:
    return (
        f"In this time the best candidate could learn from only {100 * share:.2g}% of the rows. "
        "Raise search.budget."
    )


def no_ensemble(_: str) -> str:
    return (
        "There is no ensemble: it needs two candidates that ran on every split, can be saved in "
        "time and, for classes, give probabilities. Try more candidates, or give them more time."
    )
