"""Kernels, and kernel matrices that are computed a block at a time.

kernel           `Kernel`: a name and its parameters. `KERNELS` lists the names.
matrices         `KernelMatrix`, and its forms for values that the user supplies.
powers           The linear and polynomial kernels' matrices.
distances        The RBF and potential kernels' matrices.
local            The RBF matrix of a narrow kernel, which skips the `cells` that a row is far from.
points           Samples prepared for inner products; `sparse_products` multiplies sparse ones.
stored           Square blocks that are held in memory.
expansion        Weighted sums of kernel rows.
geometry         Radii and margins in feature space.
"""

from widemargin.kernels.expansion import expand
from widemargin.kernels.kernel import KERNELS, Kernel, resolve_gamma
from widemargin.kernels.matrices import KernelMatrix

__all__ = ["KERNELS", "Kernel", "KernelMatrix", "expand", "resolve_gamma"]
