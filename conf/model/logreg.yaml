# Logistic regression. A larger C shrinks more.
kind: logreg
C: 1.0
l1_ratio: 0.0
solver: auto
alpha: null
batch_size: null
tol: null
max_iter: null
class_weight: null
