"""Pictures of ECM at work on two inputs."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from hydrolib.models.ecm import Step

from .style import BLUE, VERMILION

VERBS = {"new": "opens", "grow": "grows", "inside": "falls inside"}
SHOW_FRAME = (
    "this.parentNode.parentNode.querySelectorAll('img')"
    ".forEach((frame, k) => frame.style.display = k + 1 == this.value ? 'block' : 'none')"
)


def clusters(X: ArrayLike, centres: ArrayLike, radii: ArrayLike, ax: Axes | None = None) -> Axes:
    """Draw points with two scaled inputs, and each cluster as a circle around a cross.

    >>> ax = clusters([[0, 0], [0.1, 0.1]], [[0.05, 0.05]], [0.05], ax=plt.figure().gca())
    >>> len(ax.patches)
    1
    """
    ax = ax or plt.subplots(figsize=(4.2, 4.2))[1]
    points, middles = np.asarray(X), np.asarray(centres)
    ax.plot(*points.T, ".", color="black", ms=6 if len(points) < 50 else 2, alpha=0.7)
    ax.plot(*middles.T, "+", color=VERMILION, ms=7)
    for centre, radius in zip(middles, np.asarray(radii), strict=True):
        # Eq. 1 divides by the number of inputs, so on paper a radius is √2 times as long.
        ax.add_patch(Circle(centre, radius * np.sqrt(2), facecolor=(BLUE, 0.12), edgecolor=BLUE))
    ax.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05), aspect="equal")
    ax.set(xlabel="First input (scaled)", ylabel="Second input (scaled)")
    return ax


@dataclass(repr=False)
class Slider:
    """HTML that a notebook shows in place of this object."""

    html: str

    def _repr_html_(self) -> str:
        return self.html


def ecm_slider(steps: Iterable[Step]) -> Slider:
    """Return a slider through ECM's steps. It needs no running Python, so it works on the site.

    >>> from hydrolib import ECM
    >>> ecm_slider(ECM().trace([[0.2, 0.2], [0.3, 0.3]])).html.count("<img")
    2
    """
    points, frames = [], []
    for n, step in enumerate(steps, start=1):
        points.append(step.point)
        figure, picture = Figure(figsize=(4.2, 4.2), layout="constrained"), io.BytesIO()
        ax = clusters(points, step.centres, step.radii, figure.subplots())
        ax.plot(*step.point, "o", mfc="none", color="black", ms=12)
        ax.set_title(title := f"Point {n} {VERBS[step.action]} cluster {step.cluster + 1}")
        figure.savefig(picture, format="png")
        source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
        shown = "block" if n == 1 else "none"
        frames.append(f'<img alt="{title}" style="display:{shown}" src="{source}">')
    control = f'<input type="range" min="1" max="{len(frames)}" value="1" oninput="{SHOW_FRAME}">'
    return Slider(f'<div class="slider"><label>Point {control}</label>{"".join(frames)}</div>')
