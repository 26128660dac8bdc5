# The grid, a few splits at a time, dropping clear losers.
kind: race
budget: null
ensemble: false
