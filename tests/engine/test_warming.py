import subprocess
import sys

SCRIPT = """
import numpy as np, polars as pl
import engine.pipeline
from tests.engine.arrays import groups
from tests.tables import PREPARATIONS, fit, messy, predict

engine.pipeline.warm_up()
loaded = kernels()
for options in PREPARATIONS:
    predict(fit(messy(0), **{"k": 3} | options), messy(1))
for dtype, columns, k in (np.float64, 2, 20), (np.float32, 40, "auto"):
    data = pl.DataFrame(groups(40_000, columns, 5).astype(dtype)).with_columns(w=pl.int_range(40_000) % 3)
    predict(fit(data, k=k, weight_column="w"), data)
assert kernels() == loaded, kernels() - loaded
"""
KERNELS = """
import sys
from numba.core.dispatcher import Dispatcher

def kernels():
    found = [v for n, m in list(sys.modules.items()) if n.startswith("engine") for v in vars(m).values()]
    return {(each.__name__, types) for each in found if isinstance(each, Dispatcher) for types in each.signatures}
"""


def test_no_job_or_prediction_needs_a_kernel_that_warming_up_left_out():
    run = subprocess.run([sys.executable, "-c", KERNELS + SCRIPT], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
