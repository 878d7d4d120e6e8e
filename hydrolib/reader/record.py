"""Make a record of dated rows: one row a time, in order, with skipped steps as missing rows."""

import numpy as np
import pandas as pd

MAX_ROWS = 10_000_000


def merge_repeats(table: pd.DataFrame, duplicates: str | None) -> pd.DataFrame:
    """Sort the rows, and merge those that share a time and do not contradict each other."""
    table = table.sort_index(kind="stable")
    if table.index.is_unique:
        return table
    times = table.groupby(level=0)
    if duplicates is None and (clash := times.max() > times.min()).any(axis=None):
        time = clash.any(axis=1).idxmax()
        name = clash.loc[time].idxmax()
        values = table.loc[[time], name]
        raise ValueError(
            f"{name!r} has two values for {str(time).removesuffix(' 00:00:00')}: "
            f"{values.min():g} and {values.max():g}. Pass duplicates='first', 'last' or 'mean'; "
            "or where={column: value} if the file stacks several series; or timezone if the "
            "clocks went back."
        )
    return times.agg(duplicates or "first")


def fill_skipped_steps(table: pd.DataFrame) -> pd.DataFrame:
    """Put a regular record on its full grid, and leave an irregular one as it is."""
    index = pd.DatetimeIndex(table.index)
    if len(index) < 2:
        return table
    gaps = (index[1:] - index[:-1]).to_numpy()
    if gaps.min() >= np.timedelta64(28, "D") and (unit := _month(index)) is not None:
        months = _step(np.diff(index.year * 12 + index.month))
        return table if months is None else table.asfreq(unit * int(months))
    if (step := _step(gaps)) is None:
        return table
    if gaps.sum() // step >= MAX_ROWS:
        raise ValueError(
            f"From {index[0]} to {index[-1]} is more than the limit of {MAX_ROWS:,} steps. "
            "Look for a mistyped date, or split the file."
        )
    days, rest = divmod(pd.Timedelta(step), pd.Timedelta(days=1))
    return table.asfreq(pd.Timedelta(step) if rest else f"{days}D")


def _step(gaps: np.ndarray) -> np.generic | None:
    """Return the shortest gap, if it divides all the others and half the gaps equal it."""
    step = gaps.min()
    return step if not (gaps % step).any() and (gaps == step).mean() >= 0.5 else None


def _month(index: pd.DatetimeIndex) -> pd.offsets.BaseOffset | None:
    """Return a step of one month, if every time falls at the same point of its month."""
    if (index - index.normalize()).nunique() > 1:
        return None
    if index.is_month_end.all():
        return pd.offsets.MonthEnd()
    if index.day.nunique() > 1 or index.day[0] > 28:
        return None
    return pd.offsets.MonthBegin() if index.day[0] == 1 else pd.DateOffset(months=1)
