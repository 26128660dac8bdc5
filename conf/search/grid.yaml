# Every candidate on every split.
kind: grid
budget: null
ensemble: false
