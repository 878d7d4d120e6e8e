"""DENFIS: one fuzzy rule for each ECM cluster, learnt in one pass."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .base import Array, check_count, check_inputs, check_number
from .ecm import INSIDE, NEW, act, decide, loop, measure, step
from .evolving import EvolvingRegressor, Record, rule_table
from .rules import Rules, blend, fire, prune, remember, solve

PUBLISHED = {
    "forgetting": 0.9,
    "width": 1.0,
    "weighting": "distance",
    "prior": "neighbour",
    "shrinkage": 0.001,
}
STRAY = 3.0  # an input that strays this many ranges from its origin widens the range


class Settings(NamedTuple):
    threshold: float
    forgetting: float
    n_active: int
    width: float
    by_share: bool
    inherit: bool
    reach: float
    shrinkage: float
    max_rules: int
    max_idle: int


class Shared(NamedTuple):
    """What belongs to no one rule."""

    origin: Array  # the inputs that scale to 0
    span: Array
    tally: Array  # the target's mean, and sums of squared errors and deviations
    line_sums: Array  # as a rule's sums, over all the rows
    line: Array


@step
def scale(row: Array, origin: Array, span: Array, x: Array, z: Array) -> None:
    """Write a row as the premises see it (`x`, from 0 to 1), and as the consequents do (`z`)."""
    for k in range(len(row)):
        z[k + 1] = row[k] - origin[k]
        x[k] = z[k + 1] / span[k] if span[k] else 0.0


@step
def widen(z: Array, span: Array, x: Array, centres: Array, n: int) -> bool:
    """Stretch the range of any input far outside it, or else every row would open a rule."""
    widened = False
    for k in range(len(x)):
        if abs(z[k + 1]) > STRAY * span[k]:
            for j in range(n):
                centres[j, k] *= span[k] / abs(z[k + 1])
            span[k], x[k], widened = abs(z[k + 1]), np.sign(z[k + 1]), True
    return widened


@step
def rein_in(forecast: float, nearest: float, reach: float, line: Array, z: Array) -> float:
    """Past `reach` from every rule, let the forecast stray no further from the line."""
    if nearest <= reach:
        return forecast
    linear = 0.0
    for k in range(len(z)):
        linear += line[k] * z[k]
    return linear + (forecast - linear) * reach / nearest


@step
def track_noise(tally: Array, seen: int, y: float, forecast: float) -> float:
    """Return the share of the target's variance that forecasts have missed, latest rows first."""
    if seen:
        keep = seen / (seen + 3)
        tally[1] = keep * tally[1] + (y - forecast) ** 2
        tally[2] = keep * tally[2] + (y - tally[0]) ** 2
    tally[0] += (y - tally[0]) / (seen + 1)
    return tally[1] / tally[2] if tally[1] < tally[2] else 1.0


@step
def refit_line(sums: Array, span: Array, penalty: Array, work: Array, line: Array) -> None:
    """Solve for the one linear equation that fits all the rows. Where they are silent, it stays."""
    for k in range(len(line)):
        penalty[k] = 1e-3 * span[k - 1] ** 2 if k else 0.0
    solve(sums[0], line, penalty, work, line)


@loop
def learn(X: Array, y: Array, first: int, n: int, seen: int, state: tuple) -> tuple[int, int]:
    """Forecast each row, cluster it, and update the rules that it fires."""
    rules, s, record = Rules(*state[0]), Settings(*state[2]), Record(*state[3])
    centres, radii, sums, prior, coef, last_used = rules
    origin, span, tally, line_sums, line = state[1]
    x, z, penalty = np.empty(len(span)), np.ones(len(line)), np.empty(len(line))
    active, share = np.empty(s.n_active, np.int64), np.empty(s.n_active)
    distance, work = np.empty(len(radii)), np.empty(sums.shape[1:])
    for i in range(first, len(X)):
        if n == len(radii):
            return i, n

        # Forecast.
        scale(X[i], origin, span, x, z)
        measure(x, centres, n, distance)
        m = fire(distance, n, s.width * s.threshold, active, share)
        forecast = blend(coef, active, share, m, z)
        forecast = rein_in(forecast, distance[active[0]] if m else 0.0, s.reach, line, z)

        # Cluster. A new rule notes its nearest neighbour's equation.
        widened = widen(z, span, x, centres, n)
        if widened:
            measure(x, centres, n, distance)
        action, j = decide(distance, radii, n, s.threshold)
        if action != NEW or n < s.max_rules:
            act(action, j, x, centres, radii, distance)
            if action == NEW:
                for k in range(len(z)):
                    prior[j, k] = coef[active[0], k] if n else (k == 0) * y[i]
                n += 1
        if action != INSIDE or widened:
            m = fire(distance, n, s.width * s.threshold, active, share)

        # Learn: first the line, which moves slowly unless the row is novel, then the rules.
        remember(line_sums, 0, z, y[i], 1.0, 1 - (1 - s.forgetting) / n)
        if seen < 100 or seen % 16 == 0 or action != INSIDE:
            refit_line(line_sums, span, penalty, work, line)
        noise = track_noise(tally, seen, y[i], forecast)
        penalty[0] = s.shrinkage * noise * min(s.threshold / 0.1, 1.0) ** 2
        for k in range(len(x)):
            penalty[k + 1] = penalty[0] * span[k] ** 2
        seen += 1
        for a in range(m):
            j = active[a]
            weight = share[a] if s.by_share else max(1 - distance[j], 0.0)
            keep = 1 - (1 - s.forgetting) * (share[a] if s.by_share else 1.0)
            remember(sums, j, z, y[i], weight, keep)
            solve(sums[j], prior[j] if s.inherit else line, penalty, work, coef[j])
            last_used[j] = seen

        if s.max_idle:
            n = prune(rules, n, seen - s.max_idle)
        if len(record.forecast):
            record.forecast[i], record.n_rules[i] = forecast, n
    return len(X), n


@loop
def infer(
    X: Array, centres: Array, coef: Array, line: Array, origin: Array, span: Array,
    n_active: int, width: float, reach: float,
) -> Array:  # fmt: skip
    """Forecast each row from its nearest rules."""
    x, z, distance = np.empty(len(span)), np.ones(len(span) + 1), np.empty(len(centres))
    active, share, forecast = np.empty(n_active, np.int64), np.empty(n_active), np.empty(len(X))
    for i in range(len(X)):
        scale(X[i], origin, span, x, z)
        measure(x, centres, len(centres), distance)
        m = fire(distance, len(centres), width, active, share)
        forecast[i] = rein_in(blend(coef, active, share, m, z), distance[active[0]], reach, line, z)
    return forecast


class DENFIS(EvolvingRegressor):
    """Dynamic Evolving Neural-Fuzzy Inference System, learning online.

    Each ECM cluster of the scaled inputs is a rule with a linear equation. A forecast blends the
    nearest rules, and each row updates them by weighted recursive least squares. Forecasts are
    never clipped. :meth:`published` gives the method's original settings.

    Parameters
    ----------
    threshold : float
        D_thr, the largest radius of a cluster in scaled inputs. Smaller gives more rules.
    forgetting : float
        The share of its memory that a rule keeps at a full update, above 0 and at most 1.
    input_range : (low, high), optional
        The values that scale to 0 and 1: numbers, or one for each input. By default, the range of
        the first data. An input that later strays three ranges from `low` stretches its range.
    n_active : int
        How many of the nearest rules fire.
    width : float
        Standard deviation of the Gaussian memberships, as a multiple of `threshold`.
    weighting : {"share", "distance"}
        A row's weight in a rule's update: the rule's share of the firing strength, or
        1 − distance.
    prior : {"linear", "neighbour"}
        The equation that a rule starts from: one linear model of all the rows, or that of its
        nearest neighbour when it was born. The linear model also sets the slope of forecasts that
        lie more than 1.5 thresholds from every rule.
    shrinkage : float
        How firmly a rule holds to its prior, until its own rows say otherwise.
        The pull, in rows, is `shrinkage` times the share of the variance that the model misses.
        Below a threshold of 0.1 it weakens with the threshold's square, as small rules see little.
    max_rules : int
        Once there are this many rules, rows train the nearest ones and open no more.
    max_idle : int, optional
        Prune a rule that has not fired for this many rows.

    Attributes
    ----------
    n_rules_, n_samples_seen_ : int

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(0, 10, (500, 1))
    >>> model = DENFIS().fit(X, np.abs(X[:, 0] - 5))
    >>> model.predict([[1.0], [9.0]]).round().tolist()
    [4.0, 4.0]
    >>> model.partial_fit([[12.0]], [7.0]).rules().shape == (model.n_rules_, 3)
    True
    """

    def __init__(
        self,
        threshold: float = 0.1,
        forgetting: float = 1.0,
        input_range: ArrayLike | None = None,
        n_active: int = 3,
        width: float = 0.5,
        weighting: str = "share",
        prior: str = "linear",
        shrinkage: float = 0.25,
        max_rules: int = 5000,
        max_idle: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.forgetting = forgetting
        self.input_range = input_range
        self.n_active = n_active
        self.width = width
        self.weighting = weighting
        self.prior = prior
        self.shrinkage = shrinkage
        self.max_rules = max_rules
        self.max_idle = max_idle

    @classmethod
    def published(cls, **changes: Any) -> Self:
        """Return DENFIS with the settings of Song's program, and any `changes` to them.

        They are forgetting 0.9, memberships as wide as the threshold, weights of 1 − distance,
        and new rules that start from a neighbour. Two habits of that program are left out, as
        unsafe on rivers: it clips its output, and its forgetting has no floor. A faint shrinkage
        is the floor here.

        >>> DENFIS.published(threshold=0.05).forgetting
        0.9
        """
        return cls(**{**PUBLISHED, **changes})

    def predict(self, X: ArrayLike) -> Array:
        """Forecast each row, without learning from it."""
        X = check_inputs(self, X)
        n, s = self.n_rules_, self._settings()
        centres, coef = self.rules_.centres[:n], self.rules_.coef[:n]
        origin, span, *_, line = self.shared_
        return infer(
            X, centres, coef, line, origin, span, s.n_active, s.width * s.threshold, s.reach
        )

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("n_active", self.n_active)
        check_number("width", self.width, 0)
        check_number("shrinkage", self.shrinkage, 0)
        if self.weighting not in ("share", "distance"):
            raise ValueError(f"weighting must be 'share' or 'distance', not {self.weighting!r}.")
        if self.prior not in ("linear", "neighbour"):
            raise ValueError(f"prior must be 'linear' or 'neighbour', not {self.prior!r}.")

    def _settings(self) -> Settings:
        return Settings(
            float(self.threshold),
            float(self.forgetting),
            self.n_active,
            float(self.width),
            self.weighting == "share",
            self.prior == "neighbour",
            np.inf if self.prior == "neighbour" else 1.5 * self.threshold,
            float(self.shrinkage),
            self.max_rules,
            self.max_idle or 0,
        )

    def _start(self, low: Array, high: Array, first_row: Array) -> Rules:
        p = len(low) + 1
        self.shared_ = Shared(low, high - low, np.zeros(3), np.zeros((1, p, p + 1)), np.zeros(p))
        return Rules.empty(len(low), len(low))

    def _learn(self, X: Array, y: Array, first: int, record: Record) -> tuple[int, int]:
        # Plain tuples: Numba is slow to recognise named ones, which would double a one-row call.
        state = self.rules_[:], self.shared_[:], self._checked[:], record[:]
        return learn(X, y, first, self.n_rules_, self.n_samples_seen_, state)

    def _table(self) -> pd.DataFrame:
        origin, span = self.shared_[:2]
        centres = origin + span * self.rules_.centres[: self.n_rules_]
        return rule_table(self, centres, self.rules_.coef[: self.n_rules_], origin)
