"""A progress bar for work that takes more than a few seconds."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(iterable: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield from `iterable`, with a bar that appears after two seconds.

    Setting the environment variable ``TQDM_DISABLE=1``, as the site's build does, hides it.

    >>> sum(progress(range(4), "Adding"))
    6
    """
    return tqdm(iterable, desc=description, total=total, delay=2, leave=False)
