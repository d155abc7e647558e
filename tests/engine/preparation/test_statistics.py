import numpy as np
import pytest

from engine.preparation.statistics import moments, quantiles

SHARES = (0, 0.01, 0.25, 0.5, 0.9, 1)


@pytest.mark.parametrize("seed", range(10))
def test_weighted_quantiles_of_groups_equal_numpys_on_copies(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 12, size=4)
    groups = [np.sort(random.normal(size=size)) for size in sizes]
    copies = [random.integers(1, 5, size=size) for size in sizes]
    weighted = quantiles(np.concatenate(groups), np.concatenate(copies).astype(float), SHARES, sizes)
    np.testing.assert_allclose(
        weighted, [np.quantile(np.repeat(*pair), SHARES) for pair in zip(groups, copies, strict=True)]
    )
    np.testing.assert_allclose(
        quantiles(np.concatenate(groups), None, SHARES, sizes), [np.quantile(g, SHARES) for g in groups]
    )


def test_weights_that_sum_to_one_give_the_plain_median():
    assert quantiles(np.array([1.0, 2, 4, 9]), np.full(4, 0.25), [0.5]) == 3


def test_an_empty_group_has_no_quantiles():
    found = quantiles(np.array([1.0, 3]), None, [0.5], np.array([0, 2, 0]))
    np.testing.assert_array_equal(found, [[np.nan], [2], [np.nan]])


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_moments_hold_at_any_magnitude(unit):
    mean, deviation, *shape = moments(np.array([1.0, 2, 3]) * unit, None, 3 * unit)
    assert (mean / unit, deviation / unit, *shape) == pytest.approx((2, (2 / 3) ** 0.5, 0, 1.5))
