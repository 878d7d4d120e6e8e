from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hydrolib as hl
from hydrolib.ranking import mutual_information


def problem(seed, n):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(60, n)) @ rng.normal(size=(n, n))).add_prefix("x")
    return X, X @ rng.normal(size=n) + rng.normal(size=60)


def scorer(X, y):
    """Eqs. 4 to 6 written out, with the determinant in Eq. 5."""
    cc = X.corrwith(y).abs()
    information = {
        (a, b): 0.5 * np.log(X[a].var() * X[b].var() / np.linalg.det(np.cov(X[a], X[b])))
        for a, b in combinations(X, 2)
    }
    return lambda names: (
        sum(cc[a] / cc.max() for a in names)
        + sum(max(1 - information[pair], 0) for pair in combinations(names, 2))
    )


@given(st.integers(0, 10**6), st.integers(4, 8), st.integers(1, 8))
def test_the_search_is_exact_up_to_four(seed, n, top):
    X, y = problem(seed, n)
    ranked, score = hl.rank_inputs(X, y, top=top), scorer(X, y)
    for size in range(1, 5):
        expected = sorted(map(score, combinations(X, size)), reverse=True)[:top]
        assert ranked.loc[size, "score"].tolist() == pytest.approx(expected)
        assert ranked.loc[size, "inputs"].map(score).tolist() == pytest.approx(expected)


def test_larger_sets_are_the_best_extensions():
    X, y = problem(0, 9)
    ranked, score = hl.rank_inputs(X, y, max_size=6), scorer(X, y)
    for size in (5, 6):
        grown = {tuple(sorted({*s, new})) for s in ranked.loc[size - 1, "inputs"] for new in X}
        expected = sorted((s for s in grown if len(s) == size), key=score, reverse=True)[:5]
        assert ranked.loc[size, "inputs"].tolist() == expected


def test_units_and_row_order_do_not_matter():
    X, y = problem(1, 6)
    other = hl.rank_inputs(-1000 * X + 5, y[::-1])
    assert other.inputs.equals(hl.rank_inputs(X, y).inputs)


def test_a_duplicate_is_not_chosen_twice():
    X, y = problem(2, 5)
    best = hl.rank_inputs(X, y).loc[(1, 1), "inputs"][0]
    chosen = hl.rank_inputs(X.assign(twin=X[best]), y).loc[(3, 1), "inputs"]
    assert not {best, "twin"} <= set(chosen)


def test_information_passes_one_where_the_correlation_squared_passes_0_865():
    assert mutual_information(np.sqrt(1 - np.exp(-2))) == pytest.approx(1)


def test_too_large_a_search_is_refused():
    with pytest.raises(ValueError, match="Too large"):
        hl.rank_inputs(*problem(0, 265))


def test_bad_input_names_its_cause():
    X, y = problem(0, 5)
    with pytest.raises(ValueError, match=r"never varies.*dry"):
        hl.rank_inputs(X.assign(dry=0.0), y)
    with pytest.raises(ValueError, match="complete rows"):
        hl.rank_inputs(X, y.set_axis(y.index + 100))
    with pytest.raises(ValueError, match="max_size"):
        hl.rank_inputs(X, y, max_size=0)


def test_arrays_and_few_candidates_are_ranked():
    X, y = problem(0, 2)
    assert hl.rank_inputs(X.values, y.values).score.equals(hl.rank_inputs(X, y, 2).score)
