# Repeated k-fold cross-validation that keeps each group of split.column whole.
scheme: group_kfold
column: null
folds: 5
repeats: 4
