"""Principal components."""

import numpy as np
from threadpoolctl import ThreadpoolController

from engine.arrays import Floats
from engine.preparation.plan import Projection
from engine.stages import Pulse
from engine.threads import map_blocks

_blas = ThreadpoolController()
CELLS_IN_A_BLOCK = 1 << 20
BLOCKS_AT_ONCE = 8


def principal_components(rows: Floats, weights: Floats | None, count: int, pulse: Pulse = lambda: None) -> Projection:
    weights = np.ones(len(rows)) if weights is None else weights
    mean = np.einsum("i,ij->j", weights / weights.sum(), rows)
    unit = max(float(rows.max()), -float(rows.min())) or 1.0  # Keeps the squares in range.
    block = max(1024, CELLS_IN_A_BLOCK // rows.shape[1])

    def scatter_of(start: int, stop: int) -> Floats:
        centred = (rows[start:stop] - mean) * (np.sqrt(weights[start:stop, None]) / unit)
        return np.asarray(centred.T @ centred)

    def scatter_from(first: int) -> Floats:
        count = min(block * BLOCKS_AT_ONCE, len(rows) - first)
        parts = map_blocks(lambda start, stop: scatter_of(first + start, first + stop), count, block, pulse)
        return np.asarray(np.sum(parts, axis=0))

    # BLAS rounds differently on different numbers of threads, so the threads here are ours.
    with _blas.limit(limits=1, user_api="blas"):
        variances, axes = np.linalg.eigh(sum(map(scatter_from, range(0, len(rows), block * BLOCKS_AT_ONCE))))
    variances, axes = np.maximum(variances[::-1], 0), axes[:, ::-1][:, :count]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(axes.shape[1])])  # An axis has no sign of its own.
    explained = variances[:count] / (variances.sum() or 1.0)
    return Projection(mean=mean.tolist(), axes=axes.tolist(), explained=explained.tolist())
