"""The Lq least-squares SVM of Liu et al. (2014), for any q > 0."""

from widemargin.estimators.lq.cv import LqSVMCV
from widemargin.estimators.lq.path import lq_path
from widemargin.estimators.lq.svm import LqSVM

__all__ = ["LqSVM", "LqSVMCV", "lq_path"]
