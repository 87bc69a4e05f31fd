"""A k-d tree, whose leaves are cells of samples that lie close together."""

from functools import cached_property

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Mask

SAMPLE = 128  # A node's split is chosen from this many of its members.
SMALLEST_DIVIDED = 64  # Smaller cells would not repay their handling.


class Cells:
    """Divides the samples X[rows] into cells of `most` at the most, and at every gap wider than `void`.

    order    The places in `rows`, cell after cell. Samples that are close in this order are close in space.
    spans    Each cell's stretch of `order`.
    """

    def __init__(self, X: Floats, rows: Indices, most: int, void: float = np.inf) -> None:
        self.X, self.rows, self.order = X, rows, np.arange(len(rows))
        nodes, waiting = [], [(0, len(rows))]
        while waiting:
            nodes.append(waiting.pop())
            start, stop = nodes[-1]
            if stop - start < min(most, SMALLEST_DIVIDED):
                continue
            members = self.order[start:stop]
            feature, threshold, gap = _best_split(X[rows[members[:: -(-len(members) // SAMPLE)]]])
            if len(members) > most or gap > void:
                is_below = X[rows[members], feature] <= threshold
                if is_below.all() or not is_below.any():  # The samples are all alike, so any half will do.
                    is_below = np.arange(len(members)) < len(members) // 2
                members[:] = np.concatenate([members[is_below], members[~is_below]])
                middle = start + int(np.count_nonzero(is_below))
                waiting += [(middle, stop), (start, middle)]
        # Each node is followed by its descendants, which end where the node `_after` it begins.
        self._after = np.searchsorted([start for start, _ in nodes], [stop for _, stop in nodes])
        self._leaves = np.flatnonzero(self._after == np.arange(1, len(nodes) + 1))
        self.spans = [slice(*nodes[leaf]) for leaf in self._leaves]

    def box(self, cell: int) -> tuple[Floats, Floats]:
        """Return the least and the greatest value of each feature in a cell."""
        low, high = self._boxes
        return low[self._leaves[cell]], high[self._leaves[cell]]

    def near(self, Y: Floats, rows: Indices, distance: float) -> Mask:
        """Tell, for each cell, which of the samples Y[rows] lie within `distance` of its box."""
        is_near = np.zeros((len(self.spans), len(rows)), bool)
        _mark_near(Y, rows, *self._boxes, self._after, self._leaves, 1 / distance, is_near)
        return is_near

    @cached_property
    def _boxes(self) -> tuple[Floats, Floats]:
        low, high = np.empty((2, len(self._after), self.X.shape[1]))
        for leaf, span in zip(self._leaves, self.spans, strict=True):
            by_feature = np.ascontiguousarray(self.X[self.rows[self.order[span]]].T)
            low[leaf], high[leaf] = by_feature.min(axis=1), by_feature.max(axis=1)
        for node in np.delete(np.arange(len(low)), self._leaves)[::-1]:
            first, second = node + 1, self._after[node + 1]
            low[node], high[node] = np.minimum(low[first], low[second]), np.maximum(high[first], high[second])
        return low, high


def _best_split(sample: Floats) -> tuple[int, float, float]:
    """Return a feature, its mean, and the width of the gap that the mean lies in.

    A gap counts for more than spread, because it keeps every pair of samples from the two sides apart.
    """
    by_feature = np.array(sample.T, np.float64, order="C")
    with np.errstate(over="ignore", invalid="ignore"):
        means = by_feature.mean(axis=1)
        offsets = by_feature - means[:, None]
        above = np.where(offsets > 0, offsets, np.inf).min(axis=1)
        gaps = np.where(above < np.inf, above - np.where(offsets > 0, -np.inf, offsets).max(axis=1), 0.0)
        gaps[~np.isfinite(gaps)] = 0.0
        best = int(np.argmax(gaps**2 + np.einsum("ij,ij->i", offsets, offsets) / len(sample)))
    return best, means[best], gaps[best]


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nnan", "nsz"})
def _mark_near(
    Y: Floats,
    rows: Indices,
    low: Floats,
    high: Floats,
    after: Indices,
    leaves: Indices,
    scale: float,
    is_near: Mask,
) -> None:
    cell_of = np.full(len(after), -1)
    for cell in range(len(leaves)):
        cell_of[leaves[cell]] = cell
    for k in range(len(rows)):
        point, node = Y[rows[k]], 0
        while node < len(after):
            lows, highs, total = low[node], high[node], 0.0
            for j in range(len(point)):
                total += (max(lows[j] - point[j], point[j] - highs[j], 0.0) * scale) ** 2
            if total > 1:
                node = after[node]
                continue
            if cell_of[node] >= 0:
                is_near[cell_of[node], k] = True
            node += 1
