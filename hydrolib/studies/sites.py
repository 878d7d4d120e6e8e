"""The one definition of each site's experiment: its rows, its split and its inputs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydrolib.datasets import load_lahn, load_maarkebeek
from hydrolib.events import find_events, label_events
from hydrolib.lags import lagged
from hydrolib.ranking import rank_inputs

Lags = Mapping[str, list[int]]

MAARKEBEEK_AREA = 50.0  # km², approximate
MAARKEBEEK_LAGS = list(range(1, 33, 2))  # every second 15-minute step, up to 8 hours


class Split(NamedTuple):
    """Inputs and target for training and for testing, indexed by the target's time."""

    X_train: pd.DataFrame
    y_train: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series


@dataclass(frozen=True)
class Site:
    """One site's experiment.

    Attributes
    ----------
    name : str
        The river.
    table : DataFrame
        The observations, with some before each group so that its first lags are known.
    inputs : mapping of column to lags
        The inputs that stand for the paper's Table 3.
    train : Series
        The group (event number or year) of each training time.
    test : Series
        The same for each test time.
    events : DataFrame or None
        At the event site, the rows of :func:`hydrolib.find_events` and a column ``training``.
    """

    name: str
    table: pd.DataFrame
    inputs: Lags
    train: pd.Series
    test: pd.Series
    events: pd.DataFrame | None = None

    @property
    def groups(self) -> pd.Series:
        """The group of every training and test time, in time order."""
        return pd.concat([self.train, self.test]).sort_index()

    def split(self, inputs: Lags | None = None, lead: int = 1) -> Split:
        """Return the training and test rows, in time order, for these inputs or the site's own."""
        X, y = lagged(self.table, inputs or self.inputs, lead=lead)
        train, test = X.index.isin(self.train.index), X.index.isin(self.test.index)
        return Split(X[train], y[train], X[test], y[test])

    def candidates(self) -> Lags:
        """Return every lag that the ranking may choose from."""
        if self.events is None:
            return {name: list(range(1, 11)) for name in self.table if name != "temperature"}
        return {name: MAARKEBEEK_LAGS for name in self.table if name != "rain"}


def lahn() -> Site:
    """Return the Lahn at Leun: daily, trained on 2005 to 2012 and tested on 2013 to 2015.

    As at Dandenong, the inputs are the rain and the two upstream gauges a day earlier.

    >>> lahn().split().X_test.shape
    (1095, 3)
    """
    table = load_lahn()["2004":"2015"]
    year = pd.Series(table.index.year, table.index, name="year")
    inputs = {"rain": [1], "flow_marburg": [1], "flow_asslar": [1]}
    return Site("Lahn", table, inputs, year["2005":"2012"], year["2013":"2015"])


def maarkebeek() -> Site:
    """Return the 30 Maarkebeek storms with the highest peaks, 12 to train and 18 to test.

    The column ``rain`` is the mean of the gauges that report, and it stands in for a silent gauge.
    The inputs are the set of four that ranks first on the training events.

    >>> site = maarkebeek()
    >>> site.train.nunique(), site.test.nunique()
    (12, 18)
    """
    record = load_maarkebeek()
    events = find_events(record).query("flow_known == 1").nlargest(30, "peak").sort_index()
    events.index = pd.RangeIndex(1, len(events) + 1, name="event")
    events["training"] = choose_training(events)
    table = record[label_events(record.index, events, before=24).notna()]
    mean = table.filter(like="rain").mean(axis=1)
    table = table.fillna(dict.fromkeys(table.filter(like="rain"), mean)).assign(rain=mean)
    labels = label_events(table.index, events).dropna().astype(int)
    training = labels.map(events["training"])
    site = Site("Maarkebeek", table, {}, labels[training], labels[~training], events)
    X, y, _, _ = site.split(site.candidates())
    return replace(site, inputs=lags_of(rank_inputs(X, y).loc[(4, 1), "inputs"]))


def choose_training(events: pd.DataFrame, classes: int = 6, each: int = 2) -> pd.Series:
    """Mark the training events, following section 2.4 of Chang et al.

    The events are cut into equal ``classes`` by peak, so that both sets cover the range. From each
    class come the ``each`` events with the fewest peaks and, among those, the lag nearest the
    median.

    >>> events = pd.DataFrame({"peak": [1, 2, 3, 4], "n_peaks": [2, 1, 1, 1], "lag": [5, 6, 5, 9]})
    >>> choose_training(events, classes=2, each=1).tolist()
    [False, True, True, False]
    """
    size = np.ceil(events["peak"].rank(method="first") * classes / len(events))
    oddness = (events["lag"] - events["lag"].median()).abs()
    by_merit = events.assign(oddness=oddness).sort_values(["n_peaks", "oddness"], kind="stable")
    return (by_merit.groupby(size).cumcount() < each).reindex(events.index)


def lags_of(names: tuple[str, ...]) -> Lags:
    """Turn the column names of a one-step table back into lags.

    >>> lags_of(("rain(t-3)", "rain(t-5)", "flow(t-1)"))
    {'rain': [3, 5], 'flow': [1]}
    """
    lags: dict[str, list[int]] = {}
    for name in names:
        column, _, lag = name.removesuffix(")").rpartition("(t-")
        lags.setdefault(column, []).append(int(lag))
    return lags
