"""Group cells by shape, so that a pattern is matched once a shape and not once a row.

A cell's shape is its text with every digit replaced by 0. A million time stamps have a
handful of shapes, and within a shape each field sits at the same place.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

ZEROS = str.maketrans("123456789", "0" * 9)


def distinct_cells(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's place in a list of the cells, without repeats unless they are rare."""
    if cells.iloc[:: len(cells) // 5000 + 1].duplicated().mean() < 0.01:
        return np.arange(len(cells)), cells.to_numpy(copy=True)
    return pd.factorize(cells.to_numpy())


def by_shape(cells: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each shape with the positions of the cells that have it."""
    shapes = "\0".join(cells.tolist()).translate(ZEROS).split("\0")
    codes, distinct = pd.factorize(np.array(shapes, dtype=object))
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return zip(distinct, groups, strict=True)


def characters(cells: np.ndarray) -> np.ndarray:
    """Return cells of one shape as a matrix of ASCII codes, one row a cell."""
    text = "".join(cells.tolist()).encode("ascii", "replace")
    return np.frombuffer(text, np.uint8).reshape(len(cells), -1)


def integers(codes: np.ndarray) -> np.ndarray:
    """Return the whole number that each row of ASCII digits spells."""
    return (codes - ord("0")) @ 10 ** np.arange(codes.shape[1])[::-1]
