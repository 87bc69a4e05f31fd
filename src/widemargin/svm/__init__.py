"""The classes of `sklearn.svm`, on widemargin's solvers. Change the import, and only the time changes."""

from widemargin.svm.classification import SVC, NuSVC
from widemargin.svm.linear import LinearSVC, LinearSVR
from widemargin.svm.novelty import OneClassSVM
from widemargin.svm.regression import SVR, NuSVR
from widemargin.svm.regression_cv import SVRCV

__all__ = ["SVC", "SVR", "SVRCV", "LinearSVC", "LinearSVR", "NuSVC", "NuSVR", "OneClassSVM"]
