"""An online forecaster with self-calibrating intervals, built on RobustDENFIS."""

from .core import Forecaster

__all__ = ["Forecaster"]
