"""The classes of `sklearn.svm`, on widemargin's solvers. Change the import, and only the time changes."""

from widemargin.svm.novelty import OneClassSVM
from widemargin.svm.regression import SVR

__all__ = ["SVR", "OneClassSVM"]
