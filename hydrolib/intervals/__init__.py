"""Prediction intervals: eight methods behind one interface.

Each has ``fit(X, y)``, ``predict(X)`` and ``predict_interval(X)``. By default the interval
includes the noise, its bounds never cross, and they stop at zero if no training target
was negative. :class:`IntervalMethod` describes the settings that they share.
"""

from hydrolib.intervals.base import IntervalMethod
from hydrolib.intervals.bayesian import Bayesian
from hydrolib.intervals.bootstrap import Bootstrap
from hydrolib.intervals.conformal import Conformal
from hydrolib.intervals.delta import Delta
from hydrolib.intervals.foua import FOUA
from hydrolib.intervals.lube import LUBE
from hydrolib.intervals.mean_variance import MeanVariance
from hydrolib.intervals.monte_carlo import MonteCarlo, glue_bounds, glue_weights

__all__ = [
    "FOUA",
    "LUBE",
    "Bayesian",
    "Bootstrap",
    "Conformal",
    "Delta",
    "IntervalMethod",
    "MeanVariance",
    "MonteCarlo",
    "glue_bounds",
    "glue_weights",
]
