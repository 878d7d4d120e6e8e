"""Turn a dated table into the inputs and target of a regression."""

import numbers
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd


def lagged(
    table: pd.DataFrame,
    lags: Mapping[str, Iterable[int]],
    target: str = "flow",
    lead: int = 1,
    groups: pd.Series | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Pair each value of `target` with earlier values of the table's columns.

    A row is dropped if its target is missing, or if a column has a gap anywhere from its oldest
    lag to its newest. A step that the index skips is a gap too. Nothing is filled in.

    Parameters
    ----------
    table : DataFrame
        Observations on a sorted index of times or whole numbers.
    lags : mapping of column to lags
        Lag 1 is the newest value known when the forecast is issued. Lag 0 is the step after it,
        so it suits simulation and not forecasting.
    target : str
        The column to predict.
    lead : int
        Steps ahead. Every lag moves ``lead - 1`` steps further back.
    groups : Series, optional
        An event label for each time, missing outside events. No row mixes two labels.

    Returns
    -------
    X, y
        Both are indexed by the time of the target, and keep the table's units.

    Examples
    --------
    >>> table = pd.DataFrame({"rain": [5.0, 0, 2, 0], "flow": [1.0, 4, 3, 3]})
    >>> X, y = lagged(table, {"rain": [1, 2], "flow": [1]})
    >>> X.assign(y=y)
       rain(t-1)  rain(t-2)  flow(t-1)    y
    2        0.0        5.0        4.0  3.0
    3        2.0        0.0        3.0  3.0
    """
    shifts = _shifts(lags, target, lead)
    require_columns(table, [*shifts, target])
    position = step_numbers(table.index)
    keep = table[target].notna().to_numpy(copy=True)
    inputs = {}
    for column, steps in shifts.items():
        values = table[column].to_numpy(dtype=float, na_value=np.nan)
        keep &= _unbroken(position[~np.isnan(values)], position - max(steps), position - min(steps))
        for step in steps:
            name = f"{column}(t-{step})" if step else f"{column}(t)"
            inputs[name] = values[np.searchsorted(position, position - step)]
    if groups is not None:
        label = pd.factorize(groups.reindex(table.index))[0]
        event = np.cumsum(np.diff(label, prepend=label[0]) != 0)
        oldest = np.searchsorted(position, position - max(map(max, shifts.values())))
        keep &= (label >= 0) & (event[oldest] == event)
    if not keep.any():
        raise ValueError("No row is complete: the record is too short or broken for these lags.")
    return pd.DataFrame(inputs, index=table.index)[keep], table[target][keep].astype(float)


def require_columns(table: pd.DataFrame, names: Iterable[str]) -> None:
    """Raise an error that names any of `names` that `table` lacks or has twice."""
    for name in names:
        if (count := list(table.columns).count(name)) != 1:
            raise ValueError(
                f"The table has {count or 'no'} columns named {name!r}. "
                f"Its columns are {list(table.columns)}."
            )


def step_numbers(index: pd.Index) -> np.ndarray:
    """Count each time in steps from the first, and refuse times that keep to no regular step.

    >>> step_numbers(pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-05"]))
    array([0, 1, 4])
    """
    if not (isinstance(index, pd.DatetimeIndex) or pd.api.types.is_integer_dtype(index)):
        raise TypeError(f"The index must hold times or whole numbers, not {index.dtype}.")
    if not (index.is_monotonic_increasing and index.is_unique):
        raise ValueError("The times must be in order, with none repeated or missing.")
    if len(index) < 2:
        return np.arange(len(index))
    if not isinstance(index, pd.DatetimeIndex):
        return (index - index[0]).to_numpy()
    return steps_since(index[0], index, time_step(index))


def time_step(index: pd.DatetimeIndex) -> pd.Timedelta | int:
    """Return the commonest step of `index`: a duration, or a whole number of calendar months."""
    clock = index.tz_localize(None)
    shortest = (clock[1:] - clock[:-1]).min()
    if shortest.days >= 28 and (clock.day.nunique() == 1 or clock.is_month_end.all()):
        return int(pd.Series(np.diff(12 * clock.year + clock.month)).mode()[0])
    times = clock if shortest.days >= 1 and clock.hour.nunique() == 1 else index
    return pd.Series(times[1:] - times[:-1]).mode()[0]


def steps_since(
    start: pd.Timestamp, index: pd.DatetimeIndex, step: pd.Timedelta | int
) -> np.ndarray:
    """Count the steps from `start` to each time, and refuse a time that falls between two."""
    if isinstance(step, int):
        count, rest = divmod(12 * (index.year - start.year) + index.month - start.month, step)
    else:
        count, rest = divmod(index - start, step)
        if step.days >= 1 and rest.any():  # a local day lasts 23 or 25 hours when clocks change
            count, rest = divmod(index.tz_localize(None) - start.tz_localize(None), step)
    if (between := np.asarray(rest).astype(bool)).any():
        raise ValueError(
            f"The times are irregular: {index[between][0]} is not a whole number of steps of "
            f"{step} after {start}. Resample the table to one step first."
        )
    return np.asarray(count)


def _shifts(lags: Mapping[str, Iterable[int]], target: str, lead: int) -> dict[str, list[int]]:
    """Return, for each column, how many steps before the target each input lies."""
    if not isinstance(lead, numbers.Integral) or lead < 1:
        raise ValueError(f"lead must be a whole number of steps, 1 or more, not {lead!r}.")
    if not lags:
        raise ValueError("lags is empty: name at least one column.")
    shifts = {}
    for column, wanted in lags.items():
        steps = list(wanted) if isinstance(wanted, Iterable) else []
        least = 1 if column == target else 0
        if not steps or any(not isinstance(k, numbers.Integral) or k < least for k in steps):
            raise ValueError(
                f"The lags of {column!r} must be a list of whole numbers, {least} or more, "
                f"not {wanted!r}."
            )
        shifts[column] = [step + lead - 1 for step in steps]
    return shifts


def _unbroken(observed: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Tell whether every step from `first` to `last` is among the sorted steps `observed`."""
    found = np.searchsorted(observed, last, side="right") - np.searchsorted(observed, first)
    return found == last - first + 1
