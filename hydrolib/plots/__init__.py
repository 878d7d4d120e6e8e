"""The book's pictures. Each plot function takes ``ax``, returns it, and never calls ``show``."""

from .ecm import clusters, ecm_slider
from .series import band, hydrograph, rule_growth, scatter
from .style import colour, palette, use_style

__all__ = [
    "band",
    "clusters",
    "colour",
    "ecm_slider",
    "hydrograph",
    "palette",
    "rule_growth",
    "scatter",
    "use_style",
]
