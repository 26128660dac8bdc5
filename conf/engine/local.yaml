# Threads on this machine.
kind: local
workers: null
