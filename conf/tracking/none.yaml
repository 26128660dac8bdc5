# Write the Run folder only.
kind: none
