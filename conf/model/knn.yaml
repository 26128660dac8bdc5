# scikit-learn's nearest neighbours.
classifier: sklearn.neighbors.KNeighborsClassifier
regressor: sklearn.neighbors.KNeighborsRegressor
n_neighbors: 5
weights: uniform
