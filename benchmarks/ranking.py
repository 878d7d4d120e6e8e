"""Input ranking at the paper's size: 110 candidates, about 5.8 million sets of four."""

import tracemalloc
from itertools import chain, combinations
from math import comb

import numpy as np
import pandas as pd

import hydrolib as hl
from benchmarks.common import best_time, report
from hydrolib.ranking import ranking_terms
from hydrolib.studies import sites


def all_at_once(X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    """Return the five best scores the obvious way: list every set, and score them with NumPy."""
    relevance, independence = (term.to_numpy() for term in ranking_terms(X, y))
    sets = np.fromiter(chain.from_iterable(combinations(range(X.shape[1]), 4)), np.uint8)
    members = sets.reshape(-1, 4).T
    scores = sum(relevance[m] for m in members)
    scores += sum(independence[a, b] for a, b in combinations(members, 2))
    return np.sort(np.partition(scores, -5)[-5:])[::-1]


def main() -> None:
    """Print the time and memory of both searches, and check that they agree."""
    site = sites.maarkebeek()
    X, y, _, _ = site.split(site.candidates())
    X = X.iloc[:, :110]
    searches = {
        "rank_inputs": lambda: hl.rank_inputs(X, y).loc[4, "score"].to_numpy(),
        "Every set at once, in NumPy": lambda: all_at_once(X, y),
    }
    rows, answers = {}, []
    for name, search in searches.items():
        seconds = best_time(search)
        tracemalloc.start()
        answers.append(search())
        rows[name] = {
            "Seconds": seconds,
            "Peak memory (MB)": tracemalloc.get_traced_memory()[1] / 1e6,
        }
        tracemalloc.stop()
    np.testing.assert_allclose(*answers)
    rows["Target"] = {"Seconds": 5, "Peak memory (MB)": 500}
    report(f"Exact ranking of {comb(X.shape[1], 4):,} sets of four", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
