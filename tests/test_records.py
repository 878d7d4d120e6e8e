import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hydrolib as hl


def series(start, periods, freq, tz=None):
    return pd.Series(np.arange(1.0, periods + 1), pd.date_range(start, None, periods, freq, tz))


@given(step=st.sampled_from(["15min", "1h", "6h", "1D"]), lost=st.integers(0, 191))
def test_rain_is_conserved_and_a_gap_is_never_zero(step, lost):
    rain = series("2020-01-01 00:15", 192, "15min")
    assert hl.combine({"flow": rain, "rain": rain}, step)["rain"].sum() == rain.sum()
    gappy = hl.combine({"flow": rain, "rain": rain.drop(rain.index[lost])}, step)
    assert gappy["rain"].isna().sum() == 1


def test_a_sub_daily_row_holds_nothing_from_after_its_time():
    table = hl.combine({"flow": series("2020", 3, "h"), "rain": series("2020", 13, "10min")})
    assert table.loc["2020-01-01 01:00"].tolist() == [2, 2 + 3 + 4 + 5 + 6 + 7]


def test_zones_are_aligned_and_never_assumed():
    flow = series("2020-01-01 01:00", 4, "h", "Etc/GMT-1")
    table = hl.combine({"flow": flow, "rain": series("2020-01-01 00:00", 4, "h", "UTC")})
    assert table["flow"].equals(table["rain"])
    with pytest.raises(ValueError, match="time zone"):
        hl.combine({"flow": flow, "rain": series("2020", 4, "h")})


def test_irregular_flow_needs_a_step_and_irregular_rain_is_refused():
    odd = pd.Series([1.0, 2, 3, 5], pd.to_datetime([10, 20, 30, 77], unit="m"))
    assert hl.combine({"flow": odd}, "1h")["flow"].tolist() == [2, 5]
    with pytest.raises(ValueError, match="choose one"):
        hl.combine({"flow": odd})
    with pytest.raises(ValueError, match="dry spell"):
        hl.combine({"flow": odd, "rain": odd}, "1h")


def test_series_that_do_not_overlap_or_are_too_coarse_are_named():
    with pytest.raises(ValueError, match="'rain' has no values"):
        hl.combine({"flow": series("2020", 5, "D"), "rain": series("2021", 5, "D")})
    with pytest.raises(ValueError, match="at least 1 days"):
        hl.combine({"flow": series("2020", 5, "D")}, "1h")


def test_audit_finds_planted_faults_and_passes_real_floods():
    flow = hl.load_lahn()[["flow"]]
    assert hl.audit(flow).loc["flow", ["Spikes", "Negative", "Longest gap"]].sum() == 0
    flow.iloc[100], flow.iloc[200:230], flow.iloc[300:350] = 9999, np.nan, 12.5
    found = hl.audit(flow).loc["flow"]
    assert found[["Spikes", "Longest gap", "Longest flat run"]].tolist() == [1, 30, 50]
