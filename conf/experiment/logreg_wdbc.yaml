# Gradient descent on wdbc.
model: logreg
dataset: wdbc
solver: gd
alpha: 1.0
C: 1.0
tol: 1.0e-4
split:
  test_size: 0.35
