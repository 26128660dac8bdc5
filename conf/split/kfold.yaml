# Repeated k-fold cross-validation.
scheme: kfold
folds: 5
repeats: 4
stratify: true
