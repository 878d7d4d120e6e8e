import HydroErr
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hydrolib import metrics

POINT = [metrics.nse, metrics.r2, metrics.rmse, metrics.mae, metrics.rpe, metrics.kge]
BAND = [metrics.picp, metrics.mpiw, metrics.nmpiw, metrics.cwc, metrics.interval_score]
DAYS = pd.date_range("2020-01-01", periods=4)
OBSERVED = pd.Series([1.0, 2, 3, 4], DAYS)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (metrics.nse, HydroErr.nse),
        (metrics.r2, HydroErr.r_squared),
        (metrics.rmse, HydroErr.rmse),
        (metrics.mae, HydroErr.mae),
        (metrics.kge, HydroErr.kge_2009),
    ],
)
@given(seed=st.integers(0, 10**6), n=st.integers(3, 200))
def test_agrees_with_hydroerr(ours, theirs, seed, n):
    observed, simulated = np.random.default_rng(seed).lognormal(size=(2, n))
    assert ours(observed, simulated) == pytest.approx(theirs(simulated, observed))


def test_peak_error_is_relative_to_the_observed_peak():
    assert metrics.rpe([1, 10, 2], [12, 3, 2]) == pytest.approx(0.2)


@pytest.mark.parametrize("score", POINT)
class TestPointScores:
    def test_missing_simulation_is_an_error(self, score):
        with pytest.raises(ValueError, match="missing or infinite beside 3"):
            score([1, 2, 3, 4], [1, np.nan, np.nan, np.nan])

    def test_unobserved_steps_are_left_out(self, score):
        assert score([1, np.nan, 3, 4, np.nan], [2, 99, 3, 5, np.nan]) == score(
            [1, 3, 4], [2, 3, 5]
        )

    def test_series_align_by_index(self, score):
        simulated = pd.Series([2.0, 2, 5, 3, 77], pd.date_range("2020-01-01", periods=5))
        expected = score([1, 2, 3, 4], [2, 2, 5, 3])
        assert score(OBSERVED, simulated[::-1]) == expected
        assert score(OBSERVED.to_frame(), simulated.to_frame()) == expected

    def test_no_overlap_is_an_error(self, score):
        with pytest.raises(ValueError, match="do not overlap"):
            score(OBSERVED, OBSERVED.shift(30, freq="D"))

    def test_unequal_lengths_are_an_error(self, score):
        with pytest.raises(ValueError, match="4 values, but simulated has 1"):
            score([1, 2, 3, 4], [1])

    def test_a_column_does_not_broadcast(self, score):
        assert score([1, 2, 4], [[1], [3], [3]]) == score([1, 2, 4], [1, 3, 3])


@pytest.mark.parametrize("score", [metrics.nse, metrics.r2, metrics.kge])
def test_constant_observations_are_named(score):
    with pytest.raises(ValueError, match="observations are constant"):
        score([0.1, 0.1, 0.1], [1, 2, 3])


def test_zero_peak_is_named():
    with pytest.raises(ValueError, match="peak above zero"):
        metrics.rpe([0, 0], [1, 2])


@pytest.mark.parametrize("score", BAND)
def test_interval_scores_skip_gaps_and_refuse_crossed_bounds(score):
    assert score([1, np.nan, 5], [0, 0, 0], [2, 1, 4]) == score([1, 5], [0, 0], [2, 4])
    with pytest.raises(ValueError, match="above the upper"):
        score([1, 5], [0, 6], [2, 4])


def test_cwc_fines_only_a_shortfall():
    band = [0, 10], [-1, 0], [1, 2]
    assert metrics.cwc(*band, level=0.5) == pytest.approx(0.2)
    assert metrics.cwc(*band, level=0.6, eta=10) == pytest.approx(0.2 * (1 + np.e))


def test_true_quantiles_win_the_interval_score():
    y = stats.norm.ppf(np.linspace(0.0005, 0.9995, 1000))
    widths = np.arange(1, 3.01, 0.01)
    ones = np.ones_like(y)
    scores = [metrics.interval_score(y, -w * ones, w * ones, level=0.975) for w in widths]
    assert widths[np.argmin(scores)] == pytest.approx(stats.norm.ppf(0.9875), abs=0.02)
