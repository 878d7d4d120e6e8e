"""The HEC-HMS methods against real runs, and whether either model's calibration is cut short."""

from dataclasses import replace
from time import process_time

import pandas as pd

import hydrolib as hl
from benchmarks.common import outside, report
from hydrolib.models import hms
from hydrolib.studies import physical, sites


def agreement() -> pd.DataFrame:
    """Return the worst difference from HEC-HMS over its runs, in per cent of each run's peak."""
    folder, rows = outside() / "hec-hms", []
    for run, case in pd.read_csv(folder / "cases.csv", index_col=0).iterrows():
        real = pd.read_csv(folder / f"{run}.csv").iloc[1:]
        model = hl.HMS(
            case.area_km2,
            case.ks_mm_h,
            case.suction_mm,
            case.saturated_content - case.initial_content,
            case.impervious_pct / 100,
            case.tc_h,
            case.storage_h,
            case.recession_per_day,
            case.threshold_ratio_to_peak,
        )
        ours = model.components(real.precip_mm, case.dt_min / 60, case.initial_baseflow_m3s)
        pairs = {
            "Direct flow": (ours.direct, real.direct_m3s),
            "Total flow": (ours.flow, real.flow_m3s),
        }
        rows.append({name: 100 * abs(a - b).max() / b.max() for name, (a, b) in pairs.items()})
    return pd.DataFrame(
        {f"Worst of {len(rows)} runs (%)": pd.DataFrame(rows).max(), "Target (%)": [0.1, 1]}
    )


def hms_effort() -> pd.DataFrame:
    """Calibrate HMS with the book's effort, with other seeds, and with five times as much."""
    site, rows = sites.maarkebeek(), {}
    rain, flow = site.table["rain"], site.table["flow"]
    for generations, seed in [(60, 0), (60, 1), (60, 2), (300, 3)]:
        started, bounds = process_time(), hms.BOUNDS | physical.AREA_BOUNDS
        model = hl.HMS(sites.MAARKEBEEK_AREA).calibrate(
            rain, flow, site.train, bounds, generations, seed
        )
        storms = model.predict(rain, flow, site.train).groupby(site.train)
        rows[f"{generations} generations, seed {seed}"] = {
            "Mean training NSE": storms.apply(lambda q: hl.metrics.nse(flow[q.index], q)).mean(),
            "Seconds": process_time() - started,
        }
    return pd.DataFrame(rows).T


def swmm_effort() -> pd.DataFrame:
    """Calibrate SWMM with the book's effort, from another start, for longer, and in finer steps."""
    model, weather = physical.lahn_swmm()
    weather, rows = weather["2004":"2012"], {}
    flow = weather["flow"]["2005":]
    trials = {
        "The book's": (model, 12),
        "Another start": (replace(model, impervious=0.2, soil_depth=3, drainage_power=4), 12),
        "40 iterations": (model, 40),
        "2-hour steps": (replace(model, substeps=12), 12),
    }
    for name, (start, iterations) in trials.items():
        started = process_time()
        simulated = start.calibrate(weather, flow, iterations=iterations).simulate(weather)
        rows[name] = {
            "Training NSE": hl.metrics.nse(flow, simulated),
            "Runoff continuity (%)": simulated.attrs["runoff_error"],
            "Routing continuity (%)": simulated.attrs["routing_error"],
            "Seconds": process_time() - started,
        }
    return pd.DataFrame(rows).T


def main() -> None:
    """Print the three tables."""
    report("The HEC-HMS methods against HEC-HMS 4.2.1", agreement())
    report("Calibrating HMS on the Maarkebeek", hms_effort())
    report("Calibrating SWMM on the Lahn", swmm_effort())


if __name__ == "__main__":
    main()
