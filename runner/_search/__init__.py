"""Choosing what to fit next. A Search reads the Results so far and returns proposals.

- `base` has the interface and the plain grid, and `sweep` the loop that serves any Search.
- `adaptive` is the Search behind race, tpe, random and any budget: a short list of phases.
- `halving`, `racing` and `sampling` hold the methods of those phases.
- `leaderboard` ranks what has been fitted, `costs` foretells what further work will take, and
  `scheduler` turns a phase's wishes into the proposals that the time allows.
- `constants` has every number that was tuned.

Candidates go by their *positions* in the Results. A phase is a generator of *rounds*: it yields
proposals, and finds their Results filled in when it resumes.
"""
