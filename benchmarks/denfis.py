"""DENFIS beside river's AMRules and evolvingfuzzysystems, and beside a linear model on rivers."""

import time
import tracemalloc
from typing import Any

import numpy as np
import pandas as pd
from evolvingfuzzysystems.eFS import ePL_KRLS_DISCO, exTS
from river.rules import AMRules
from sklearn.linear_model import LinearRegression

import hydrolib as hl

from .common import best_time, catchments, outside, report, split

Rows = tuple[np.ndarray, np.ndarray]


def mackey_glass(first: int, last: int) -> Rows:
    """Return x(t−18), x(t−12), x(t−6) and x(t), and the target x(t+85)."""
    x, t = pd.read_csv(outside() / "mackey-glass.csv")["x"].to_numpy(), np.arange(first, last + 1)
    return np.column_stack([x[t - lag] for lag in (18, 12, 6, 0)]), x[t + 85]


def accuracy_and_speed(train: Rows, test: Rows) -> pd.DataFrame:
    """Train each model in one pass and test it frozen. NDEI is RMSE over the standard deviation."""
    X, y = train
    records: list[dict[Any, float]] = [dict(enumerate(row)) for row in X.tolist()]

    def row(forecast: Any, rules: int, seconds: float) -> dict[str, float]:
        ndei = hl.metrics.rmse(test[1], forecast) / test[1].std()
        return {"NDEI": ndei, "Rules": rules, "Thousand rows a second": len(y) / seconds / 1000}

    def stream_river() -> AMRules:
        model = AMRules()
        for record, target in zip(records, y.tolist(), strict=True):
            model.learn_one(record, target)
        return model

    def stream_ours() -> hl.DENFIS:
        model = hl.DENFIS(input_range=(X.min(axis=0), X.max(axis=0)))
        for i in range(len(y)):
            model.partial_fit(X[i : i + 1], y[i : i + 1])
        return model

    rows = {}
    for threshold in (0.1, 0.07, 0.02):
        model = hl.DENFIS(threshold)
        seconds = best_time(lambda model=model: model.fit(X, y), 20)  # type: ignore[misc]
        rows[f"DENFIS({threshold}).fit"] = row(model.predict(test[0]), model.n_rules_, seconds)
    ours, river = stream_ours(), stream_river()
    rows["DENFIS(0.1), one row a call"] = row(
        ours.predict(test[0]), ours.n_rules_, best_time(stream_ours, 5)
    )
    forecast = [river.predict_one(dict(enumerate(x))) for x in test[0].tolist()]
    rows["river AMRules"] = row(forecast, len(river._rules) + 1, best_time(stream_river, 5))
    low, span = X.min(), np.ptp(X)  # these two do far better on data scaled to [0, 1]
    for peer in (exTS(), ePL_KRLS_DISCO()):
        start = time.perf_counter()
        peer.fit((X - low) / span, (y - low) / span)
        seconds = time.perf_counter() - start
        scaled = np.ravel(peer.predict((test[0] - low) / span))
        rows[type(peer).__name__] = row(low + span * scaled, peer.n_rules(), seconds)
    table = pd.DataFrame(rows).T
    speed = table["Thousand rows a second"]
    return table.assign(**{"Speed ÷ AMRules": speed / speed["river AMRules"]})


def growth(train: Rows) -> pd.DataFrame:
    """Time `fit` on ever longer streams, and trace the memory that it needs beyond its inputs."""
    rows = {}
    for n in (100_000, 1_000_000, 10_000_000):
        X, y = np.resize(train[0], (n, 4)), np.resize(train[1], n)
        tracemalloc.start()
        seconds = best_time(lambda X=X, y=y: hl.DENFIS().fit(X, y), 1)  # type: ignore[misc]
        rows[f"{n:,} rows"] = {
            "Seconds": seconds,
            "Extra MB": tracemalloc.get_traced_memory()[1] / 1e6,
        }
        tracemalloc.stop()
    return pd.DataFrame(rows).T


def on_rivers() -> pd.DataFrame:
    """Score frozen models a day ahead, from three lags of rain and flow."""
    models = {
        "Linear": LinearRegression(),
        "DENFIS": hl.DENFIS(),
        "DENFIS, forgetting 0.9": hl.DENFIS(forgetting=0.9),
        "DENFIS (published)": hl.DENFIS.published(),
        "DENFIS (offline)": hl.OfflineDENFIS(),
        "RobustDENFIS": hl.RobustDENFIS(),
    }
    rows = []
    for table in catchments().values():
        X, y = hl.lagged(table, {"rain": [1, 2, 3], "flow": [1, 2, 3]})
        past = X.index < split(table)
        forecasts = {name: m.fit(X[past], y[past]).predict(X[~past]) for name, m in models.items()}
        # nse raises if any forecast is not finite.
        rows.append({name: hl.metrics.nse(y[~past], values) for name, values in forecasts.items()})
    nse = pd.DataFrame(rows)
    ratio = (1 - nse).div(1 - nse["Linear"], axis=0)
    return pd.DataFrame(
        {"Median NSE": nse.median(), "Squared error ÷ linear": ratio.median(), "Worst": ratio.max()}
    )


if __name__ == "__main__":
    train = mackey_glass(201, 3200)
    report("Mackey-Glass", accuracy_and_speed(train, mackey_glass(5001, 5500)))
    report("Long streams", growth(train))
    report("Daily catchments", on_rivers())
