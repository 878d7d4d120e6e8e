"""The experiments that compare the interval methods, and test the review's claims about them."""

import time
from collections.abc import Iterable, Mapping
from itertools import product

import numpy as np
import pandas as pd
from joblib import delayed
from scipy.stats import spearmanr
from sklearn.base import clone

from hydrolib import intervals, metrics
from hydrolib.datasets import catchment_info, load_catchments
from hydrolib.intervals import IntervalMethod
from hydrolib.lags import lagged
from hydrolib.progress import progress, run_jobs
from hydrolib.studies import sites
from hydrolib.studies.sites import Split

#: Each method with its defaults. The experiments train copies.
METHODS: dict[str, IntervalMethod] = {
    "Delta": intervals.Delta(),
    "Bayesian": intervals.Bayesian(),
    "Monte Carlo": intervals.MonteCarlo(),
    "Bootstrap": intervals.Bootstrap(),
    "FOUA": intervals.FOUA(),
    "Mean-variance": intervals.MeanVariance(),
    "LUBE": intervals.LUBE(),
    "Conformal": intervals.Conformal(),
}

SAMPLING = ["Monte Carlo", "Bootstrap"]
#: The review's Table 4 and sections 4.1 and 5: the method, the measure and its rivals.
CLAIMS = {
    "LUBE is quicker than sampling": ("LUBE", "Seconds", SAMPLING),
    "LUBE is quicker than Bayesian": ("LUBE", "Seconds", ["Bayesian"]),
    "LUBE is more reliable than sampling": ("LUBE", "Gap", SAMPLING),
    "Bayesian is more reliable than sampling": ("Bayesian", "Gap", SAMPLING),
    "Delta gives the best intervals": ("Delta", "Score", ["Bayesian", "Bootstrap"]),
    "Bayesian repeats best": ("Bayesian", "Spread", ["Delta", "Bootstrap"]),
    "Bayesian is narrower than the bootstrap": ("Bayesian", "MPIW", ["Bootstrap"]),
    "The bootstrap's width responds best": ("Bootstrap", "Tracking", ["Delta", "Bayesian"]),
}


def lahn() -> Split:
    """Return the Lahn experiment, with the last two flows at Leun (m³/s) as further inputs.

    >>> lahn().X_test.shape
    (1095, 5)
    """
    site = sites.lahn()
    return site.split({"flow": [1, 2], **site.inputs})


def daily_split(record: pd.DataFrame) -> Split:
    """Return three lags of flow, rain and any temperature: 8 parts to train and 3 to test.

    Only the last eleven years of a longer record are used.

    >>> daily_split(sites.load_lahn()).X_test.shape
    (1096, 9)
    """
    record = record.iloc[-round(11 * 365.25) :].dropna(axis="columns", how="all")
    lags = {name: [1, 2, 3] for name in ("flow", "rain", "temperature") if name in record}
    X, y = lagged(record, lags)
    train = X.index < record.index[round(len(record) * 8 / 11)]
    return Split(X[train], y[train], X[~train], y[~train])


def assess(method: IntervalMethod, split: Split, level: float) -> dict[str, float]:
    """Score a trained method on the test rows. Widths and the score are in the flow's unit.

    "Gap" is the coverage's distance from the level. "Below" and "Above" are the shares of
    observations past each bound. "Low", "Medium" and "High" are coverages, by the previous
    flow. "Tracking" is the rank correlation of the width with the size of the error.

    >>> split = lahn()
    >>> method = intervals.Delta(random_state=0).fit(split.X_train, split.y_train)
    >>> round(assess(method, split, 0.9)["PICP"], 1)
    0.9
    """
    y, forecast = split.y_test, method.predict(split.X_test)
    lower, upper = method.predict_interval(split.X_test, level).T
    by_class = metrics.coverage_by_class(y, lower, upper, by=split.X_test["flow(t-1)"])
    return {
        "PICP": metrics.picp(y, lower, upper),
        "Gap": abs(metrics.picp(y, lower, upper) - level),
        "MPIW": metrics.mpiw(y, lower, upper),
        "NMPIW": metrics.nmpiw(y, lower, upper),
        "CWC": metrics.cwc(y, lower, upper, level),
        "Score": metrics.interval_score(y, lower, upper, level),
        "Below": np.mean(y < lower),
        "Above": np.mean(y > upper),
        **by_class.rename(str.title),
        "Tracking": spearmanr(upper - lower, abs(y - forecast)).statistic,
        "NSE": metrics.nse(y, forecast),
    }


def compare(
    split: Split,
    methods: Mapping[str, IntervalMethod] = METHODS,
    levels: Iterable[float] = (0.9,),
    seeds: int = 5,
) -> pd.DataFrame:
    """Return a row of :func:`assess`, and the CPU seconds of training, for each run.

    >>> compare(lahn(), {"Delta": intervals.Delta()}, levels=[0.75, 0.9], seeds=2).shape
    (4, 17)
    """
    X, y, _, _ = split
    rows, levels = [], list(levels)
    for name, seed in progress(list(product(methods, range(seeds))), "Comparing"):
        method = clone(methods[name]).set_params(random_state=seed)
        refits = isinstance(method, intervals.LUBE)
        if refits and seed == 0:
            clone(method).set_params(n_moves=1).fit(X[:100], y[:100])  # compile before timing
        for level in levels:
            if refits or level == levels[0]:
                start = time.process_time()
                method.set_params(level=level).fit(X, y)
                seconds = time.process_time() - start
            run = {"Method": name, "Level": level, "Seed": seed, "Seconds": seconds}
            rows.append(run | assess(method, split, level))
    return pd.DataFrame(rows)


def gauges() -> dict[str, Split]:
    """Return the first gauge of each independent group, with flow in units of its mean.

    >>> len(gauges())
    10
    """
    records = load_catchments()
    chosen = {name: records[name] for name in catchment_info().drop_duplicates("group").index}
    return {n: daily_split(r.assign(flow=r["flow"] / r["flow"].mean())) for n, r in chosen.items()}


def across(
    splits: Mapping[str, Split], methods: Mapping[str, IntervalMethod], n_jobs: int | None = None
) -> pd.DataFrame:
    """Return :func:`compare` at 90% with one seed at each gauge, indexed by gauge and method.

    >>> across({"Leun": lahn()}, {"Delta": intervals.Delta()}).index.tolist()
    [('Leun', 'Delta')]
    """
    jobs = [delayed(compare)(split, methods, seeds=1) for split in splits.values()]
    runs = run_jobs(jobs, "Gauges", n_jobs)
    return (
        pd.concat(runs, keys=list(splits), names=["Gauge"])
        .droplevel(1)
        .set_index("Method", append=True)
    )


def summarise(runs: pd.DataFrame, level: float = 0.9) -> pd.DataFrame:
    """Average :func:`compare` over seeds. "Spread" is the score's standard deviation, in %.

    >>> runs = pd.DataFrame({"Method": "A", "Level": 0.9, "Seed": [0, 1, 2], "Score": [9, 10, 11]})
    >>> summarise(runs).loc["A"].to_dict()
    {'Score': 10.0, 'Spread': 10.0}
    """
    chosen = runs[runs["Level"] == level].drop(columns=["Level", "Seed"])
    groups = chosen.groupby("Method", sort=False)
    spread = 100 * groups["Score"].std() / groups["Score"].mean()
    return groups.mean().assign(Spread=spread).rename_axis(None)


def claims(summary: pd.DataFrame) -> pd.DataFrame:
    """Test the comparisons that Nourani et al. make, on a :func:`summarise` of the methods.

    Each claim sets a method against its strongest rival. "Advantage" is the factor by which
    it does better. A verdict needs a factor of 1.05 either way, or 1.5 for the noisier
    measures. Reliability is read as a small gap between the coverage and the level.

    >>> names = ["Delta", "Bayesian", "Monte Carlo", "Bootstrap", "LUBE"]
    >>> summary = pd.DataFrame({"Seconds": [1, 1, 4, 9, 1]}, names)
    >>> claims(summary)["Verdict"].to_dict()
    {'LUBE is quicker than sampling': 'holds', 'LUBE is quicker than Bayesian': 'too close'}
    """
    rows = {}
    for claim, (method, measure, rivals) in CLAIMS.items():
        if measure not in summary:
            continue
        ratios = summary.loc[rivals, measure] / summary.loc[method, measure]
        ratios = 1 / ratios if measure == "Tracking" else ratios
        needed, lead = 1.5 if measure in ("Seconds", "Gap", "Spread") else 1.05, ratios.min()
        verdict = "holds" if lead > needed else "fails" if lead < 1 / needed else "too close"
        rows[claim] = [measure, ratios.idxmin(), lead, verdict]
    return pd.DataFrame(rows.values(), list(rows), ["Measure", "Rival", "Advantage", "Verdict"])
