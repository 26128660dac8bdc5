"""What is learned from test predictions: decision rules, ensemble weights and intervals.

Each has a `learn_` function, which takes an OutOfFold and gives a value with `apply`. The saved
model gets the value that all entries give. Whatever is scored goes through `OutOfFold.cross_fit`.
"""
