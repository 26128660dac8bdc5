# Linear regression: ridge, or with l1_ratio=1 the lasso. A larger C shrinks more.
kind: linreg
C: 1.0
l1_ratio: 0.0
loss: auto
power: null
