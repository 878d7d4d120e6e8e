"""The book's pictures. Each plot function takes ``ax``, returns it, and never calls ``show``."""

from .series import band, hydrograph, rule_growth, scatter
from .style import colour, palette, use_style

__all__ = ["band", "colour", "hydrograph", "palette", "rule_growth", "scatter", "use_style"]
