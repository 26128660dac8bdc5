# scikit-learn's support vector machines.
classifier: sklearn.svm.SVC
regressor: sklearn.svm.SVR
C: 1.0
kernel: rbf
gamma: scale
