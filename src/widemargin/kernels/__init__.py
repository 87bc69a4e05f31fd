"""Kernels, and kernel matrices that are computed a block at a time."""

from widemargin.kernels.expansion import expand
from widemargin.kernels.kernel import KERNEL_NAMES, Kernel, resolve_gamma
from widemargin.kernels.matrices import KernelMatrix

__all__ = ["KERNEL_NAMES", "Kernel", "KernelMatrix", "expand", "resolve_gamma"]
