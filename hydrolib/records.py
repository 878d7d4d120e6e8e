"""Join series from several files into one table, and look for faults in it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .clock import step_numbers, time_step

DAY = pd.Timedelta(days=1)


def combine(series: Mapping[str, pd.Series], step: str | None = None) -> pd.DataFrame:
    """Put series on one regular step, over the time that the first of them covers.

    A series whose name starts with "rain" is summed, and a step with any of its rain missing is
    missing. Others are averaged. A sub-daily value belongs to the period that ends at its time,
    and a daily one to its date, whatever its hour.

    Parameters
    ----------
    series : mapping of name to Series
        Each on a DatetimeIndex, as :func:`read_gauge` gives.
    step : str, optional
        Such as ``"1h"`` or ``"1D"``, and at most a day. By default, the longest of their steps.

    Examples
    --------
    >>> rain = pd.Series(0.5, pd.date_range("2020-01-01 01:00", periods=40, freq="h"))
    >>> flow = pd.Series([3.0, 4.0], pd.date_range("2020-01-01 09:00", periods=2))
    >>> combine({"flow": flow, "rain": rain})
                flow  rain
    2020-01-01   3.0  12.0
    2020-01-02   4.0   NaN
    """
    steps = {name: _own_step(name, values, step) for name, values in series.items()}
    longest = max((own for own in steps.values() if own is not None), default=pd.Timedelta(0))
    common = pd.Timedelta(step) if step else longest
    if not longest <= common <= DAY or DAY % common:
        raise ValueError(f"The step must divide a day and be at least {longest}, not {common}.")
    if common < DAY and len({values.index.tz is None for values in series.values()}) > 1:
        raise ValueError("Only some series state a time zone. Give read_gauge's timezone for each.")
    moved = {name: _resample(name, series[name], own, common) for name, own in steps.items()}
    first = next(iter(moved.values()))
    times = first[first.first_valid_index() : first.last_valid_index()].index
    table = pd.DataFrame({name: values.reindex(times) for name, values in moved.items()})
    if (empty := table.count() == 0).any():
        raise ValueError(f"{empty.idxmax()!r} has no values from {times[0]} to {times[-1]}.")
    return table.rename_axis(None)


def audit(table: pd.DataFrame) -> pd.DataFrame:
    """Count each column's gaps and suspect values. Nothing is changed: a suspect may be real.

    A spike is a value that stands above both its neighbours, or below both, by more than three
    times the column's range without its top and bottom 0.5%. A flat run repeats a non-zero value.

    >>> audit(pd.DataFrame({"flow": [2, 2, 2, np.nan, -1]})).T
                      flow
    Missing (%)       20.0
    Longest gap        1.0
    Longest flat run   3.0
    Negative           1.0
    Spikes             0.0
    Least             -1.0
    Greatest           2.0
    """
    before, after = table.diff(), table.diff(-1)
    usual = table.quantile(0.995) - table.quantile(0.005)
    spikes = (before * after > 0) & (np.minimum(before.abs(), after.abs()) > 3 * usual)
    return pd.DataFrame(
        {
            "Missing (%)": 100 * table.isna().mean(),
            "Longest gap": table.isna().apply(_longest_run),
            "Longest flat run": 1 + ((before == 0) & (table != 0)).apply(_longest_run),
            "Negative": (table < 0).sum(),
            "Spikes": spikes.sum(),
            "Least": table.min(),
            "Greatest": table.max(),
        }
    )


def _longest_run(flags: pd.Series) -> int:
    return int(flags.groupby((~flags).cumsum()).sum().max())


def _own_step(name: str, values: pd.Series, wanted: str | None) -> pd.Timedelta | None:
    """Return a series' step, or None for irregular readings that may be averaged."""
    if not isinstance(values.index, pd.DatetimeIndex) or values.count() < 2:
        raise ValueError(f"{name!r} needs a DatetimeIndex and at least two values.")
    try:
        step_numbers(values.index)
    except ValueError as error:
        if name.startswith("rain"):
            raise ValueError(
                f"{name!r}: a gap in rain cannot be told from a dry spell. {error}"
            ) from None
        if wanted is None:
            raise ValueError(
                f"{name!r} keeps to no regular step: choose one with `step`."
            ) from None
        return None
    if isinstance(own := time_step(values.index), int) or own > DAY:
        raise ValueError(f"{name!r} has a step of more than a day. Join such series with pandas.")
    return own


def _resample(
    name: str, values: pd.Series, own: pd.Timedelta | None, step: pd.Timedelta
) -> pd.Series:
    if step == DAY:
        values = values.tz_localize(None)
    if own == DAY:
        return values.set_axis(values.index.normalize()).asfreq("D")
    periods = values.resample(step, closed="right", label="left" if step == DAY else "right")
    if not name.startswith("rain") or own is None:
        return periods.mean()
    if step % own:
        raise ValueError(f"{name!r} comes every {own}, which does not divide the step of {step}.")
    return periods.sum(min_count=step // own)
