# Write the run folder only.
kind: none
