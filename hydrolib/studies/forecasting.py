"""The Forecaster's rivals, and a comparison on any records."""

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from hydrolib import metrics
from hydrolib.lags import lagged


def first_test_time(table: pd.DataFrame) -> pd.Timestamp:
    """Return the time that splits a record as Chang et al. split theirs: 8 parts to 3.

    >>> first_test_time(pd.DataFrame(index=pd.date_range("2005", periods=11, freq="YS"))).year
    2013
    """
    return table.index[round(len(table) * 8 / 11)]


def plain_inputs(table: pd.DataFrame, lead: int = 1) -> tuple[pd.DataFrame, pd.Series]:
    """Return three lags of every column, and the column ``flow``."""
    return lagged(table, {column: [1, 2, 3] for column in table}, lead=lead)


def tuned_inputs(table: pd.DataFrame, offset: float) -> tuple[pd.DataFrame, pd.Series]:
    """Add two changes in log(flow + `offset`), the season, and 5- and 30-day running means."""
    X, y = plain_inputs(table)
    change = np.log(table["flow"] + offset).diff()
    angle = 2 * np.pi * table.index.day_of_year / 365.25
    extra = pd.DataFrame({"change_1": change.shift(1), "change_2": change.shift(2)})
    extra = extra.assign(sin=np.sin(angle), cos=np.cos(angle))
    for days in (5, 30):
        extra = extra.join(table.ewm(halflife=days).mean().shift(1).add_suffix(f"_{days}"))
    return X.join(extra), y


def on_plain_inputs(
    model: RegressorMixin, table: pd.DataFrame, start: pd.Timestamp, lead: int = 1
) -> pd.Series:
    """Fit `model` to the plain inputs before `start`, and forecast the rest, frozen."""
    X, y = plain_inputs(table, lead)
    past = X.index < start
    return pd.Series(model.fit(X[past], y[past]).predict(X[~past]), X.index[~past])


def arx(table: pd.DataFrame, start: pd.Timestamp, lead: int = 1) -> pd.Series:
    """Forecast by least squares on the plain inputs."""
    return on_plain_inputs(LinearRegression(), table, start, lead)


def boosted_trees(
    table: pd.DataFrame, start: pd.Timestamp, trees: RegressorMixin | None = None
) -> pd.Series:
    """Forecast a daily flow's change in square root from the tuned inputs, a day ahead."""
    if trees is None:
        trees = HistGradientBoostingRegressor(
            max_iter=300, max_leaf_nodes=8, learning_rate=0.05, early_stopping=False
        )
    X, y = tuned_inputs(table, 0.01 * table["flow"][table.index < start].mean())
    past, root = X.index < start, np.sqrt(X["flow(t-1)"])
    trees.fit(X[past], (np.sqrt(y) - root)[past])
    return (root[~past] + trees.predict(X[~past])).clip(lower=0) ** 2


def judge_band(flow: pd.Series, band: pd.DataFrame, level: float = 0.9, lead: int = 1) -> pd.Series:
    """Score the bounds in `band`. Floods are the top tenth of the flows known at issue time.

    >>> flow = pd.Series([1.0, 2, 9, 3])
    >>> band = pd.DataFrame({"lower": 0.0, "upper": 4.0}, index=[1, 2, 3])
    >>> judge_band(flow, band).round(2).tolist()
    [0.67, 1.0, 37.33]
    """
    observed, before = flow[band.index], flow.shift(lead)[band.index]
    bounds = band["lower"], band["upper"]
    return pd.Series(
        {
            "Coverage": metrics.picp(observed, *bounds),
            "Flood coverage": metrics.picp(observed[before >= before.quantile(0.9)], *bounds),
            "Interval score": metrics.interval_score(observed, *bounds, level),
        }
    )
