"""Compare a claimed gradient with finite differences, along random directions, and allow for what they cannot tell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from minigraph.core.graph.errors import OpError
from minigraph.core.graph.opdef import Array

_CLOSE = 1e-4  # as a fraction of the gradient, a gap that the curve between two steps can explain
_STEADY = 0.01  # differences that change by more than this with the length of the step settle nothing


class Verdict(IntEnum):
    """Worse is greater."""

    AGREES = 0
    UNDECIDED = 1  # at a kink, a jump or the edge of the function's domain
    DIFFERS = 2


@dataclass
class Comparison:
    """Two figures for the slope along one direction."""

    verdict: Verdict
    claimed: float = np.nan
    measured: float = np.nan
    error: float = np.nan  # their difference, relative to the size of the gradient


@dataclass
class Claim:
    """That `gradient` is the slope at `x` of the sum of `weights` times the results of `function`."""

    function: Callable[[Array], Sequence[Array]]
    x: Array
    weights: Sequence[Array]
    gradient: Array
    precision: float  # of the graph's own dtype, to which the constants in its rules were rounded

    def __post_init__(self) -> None:
        self.results = self.function(self.x)
        # A kernel may insist on float32 whatever it is given. Then the steps must be longer.
        self.rounding = max(float(np.finfo(result.dtype).eps) for result in self.results)
        self.step = self.rounding ** (1 / 3)

    def test(self, random: np.random.Generator) -> tuple[Comparison, Array]:
        """Steps of a fixed size suit most values. Steps in proportion suit the very large and the very small."""
        usable = np.isfinite(self.x) & np.isfinite(self.gradient)
        directions = [np.where(usable, random_sizes(random, self.x.shape) * scale, 0) for scale in (1, abs(self.x))]
        trials = [(self._closely(direction), direction) for direction in directions if direction.any()]
        if not trials:
            return Comparison(Verdict.UNDECIDED if self.x.size else Verdict.AGREES, error=0), self.x
        if self.x.all():  # or else steps in proportion leave the zeros out
            trials.sort(key=lambda trial: (trial[0].verdict, trial[0].error))
        return next((trial for trial in trials if trial[0].verdict is Verdict.DIFFERS), trials[0])

    def _closely(self, direction: Array) -> Comparison:
        """If there is a kink within a step, a shorter step may stop before it."""
        first = self.along(direction)
        if first.verdict is Verdict.DIFFERS or first.error < 1e-6 or self.rounding > 1e-15:
            return first
        second = self.along(direction / 100)
        return second if second.verdict is Verdict.AGREES and not second.error > first.error else first

    def along(self, direction: Array) -> Comparison:
        claimed, measured, bend, size = self._slopes(direction, self.step)
        weight = sum(np.sum(weights**2) for weights in self.weights) ** 0.5
        reach = min(float(np.sqrt(np.mean(direction**2))), 1)
        terms = sum(np.sum(abs(w * _finite(result))) + np.sum(abs(w)) for w, result in zip(self.weights, self.results))
        noise = 20 * self.rounding * terms / self.step + 10 * self.precision * weight * reach
        size, gap = max(size, abs(measured)), abs(claimed - measured)
        allowed = noise + 100 * self.precision * size
        others = (self._slopes(direction, factor * self.step)[1] for factor in (1.9, 0.37))
        drift = min(_STEADY * abs(measured) + noise, gap / 4)
        if gap > allowed + bend and all(abs(other - measured) <= drift for other in others):
            verdict = Verdict.DIFFERS
        else:  # nan lands here too
            verdict = Verdict.AGREES if gap <= allowed + _CLOSE * size else Verdict.UNDECIDED
        return Comparison(verdict, claimed, measured, gap / max(size, noise, np.finfo(float).tiny))

    def _slopes(self, direction: Array, step: float) -> tuple[float, float, float, float]:
        """The claimed and the measured slope, how far the slopes on the two sides differ, and the claim's size."""
        above, below = np.asarray(self.x + step * direction), np.asarray(self.x - step * direction)
        products = _finite(self.gradient * (above - below) / (2 * step))  # the step as it was really taken
        measured = bend = 0.0
        try:
            sides = self.function(above), self.function(below)
        except OpError:  # such as check_numerics, just outside the domain
            return np.nan, np.nan, np.nan, np.nan
        for weights, middle, high, low in zip(self.weights, self.results, *sides):
            counts = np.isfinite(middle)
            high, low, middle = (np.asarray(result, float) for result in (high, low, middle))
            measured += np.sum(weights * (high - low), where=counts) / (2 * step)
            bend += np.sum(abs(weights * ((high - middle) + (low - middle))), where=counts) / step
        return float(products.sum()), float(measured), float(bend), float(np.sqrt(np.sum(products**2)))

    def worst_element(self, direction: Array) -> tuple[tuple[int, ...], Comparison]:
        """Halve a direction along which the claim fails, until one element is left."""
        places = np.flatnonzero(direction)
        while len(places) > 1:
            halves = np.array_split(places, 2)
            trials = [self.along(_only(direction, half)) for half in halves]
            badness = [(trial.verdict, np.nan_to_num(abs(trial.claimed - trial.measured))) for trial in trials]
            places = halves[badness.index(max(badness))]
        length = abs(direction.flat[places[0]])
        found = self.along(_only(abs(direction), places))
        found.claimed, found.measured = found.claimed / length, found.measured / length
        return tuple(map(int, np.unravel_index(places[0], self.x.shape))), found


def random_sizes(random: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Numbers of either sign, none so near 0 that it hides an element, or so near 1 that it hides a missing factor."""
    return np.asarray(random.uniform(1.2, 2, shape) * random.choice([-1, 1], shape))


def _finite(array: Array) -> Array:
    return np.where(np.isfinite(array), array, 0)


def _only(direction: Array, places: Array) -> Array:
    part = np.zeros(np.shape(direction))
    part.flat[places] = np.ravel(direction)[places]
    return part
