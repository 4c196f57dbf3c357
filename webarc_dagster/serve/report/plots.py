"""A field's numbers over time, as the geometry of a step plot."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

WIDTH, HEIGHT = 600, 200
MAX_PLOTS = 12
_MAX_DOTS = 60

Sample = tuple[str, float]  # A time and a value.


@dataclass(frozen=True, slots=True)
class Dot:
    x: int
    y: int
    at: str
    value: float


@dataclass(frozen=True, slots=True)
class Plot:
    name: str
    path: str
    dots: list[Dot]
    first: Dot
    last: Dot
    low: float
    high: float


def plots_of(
    series: Iterable[tuple[str, Mapping[str, float]]], *, include_flat: bool
) -> list[Plot]:
    """From times and their numbers. With `include_flat`, also of values that never changed."""
    by_name: dict[str, list[Sample]] = {}
    for at, numbers in series:
        for name, value in numbers.items():
            by_name.setdefault(name, []).append((at, value))
    plots = (_plot(name, sorted(samples)) for name, samples in by_name.items())
    return [plot for plot in plots if include_flat or plot.low < plot.high][:MAX_PLOTS]


def _plot(name: str, samples: Sequence[Sample]) -> Plot:
    values = [value for _, value in samples]
    xs = _scaled([datetime.fromisoformat(at).timestamp() for at, _ in samples], WIDTH)
    ys = _scaled(values, HEIGHT)
    dots = [Dot(x, HEIGHT - y, *sample) for x, y, sample in zip(xs, ys, samples, strict=True)]
    path = f"M{dots[0].x} {dots[0].y}"
    # One column keeps its extremes and its last value, so no spike is lost and the size is bounded.
    for x, column in groupby(dots, lambda dot: dot.x):
        heights = [dot.y for dot in column]
        stops = (min(heights), max(heights), heights[-1])
        path += f"H{x}" + "".join(f"V{y}" for y, _ in groupby(stops))
    marked = dots if len(dots) <= _MAX_DOTS else dots[-1:]
    return Plot(name, path, marked, dots[0], dots[-1], min(values), max(values))


def _scaled(values: Sequence[float], size: int) -> list[int]:
    low, high = min(values) / 2, max(values) / 2  # Halved, so that their span cannot overflow.
    return [
        round((value / 2 - low) / (high - low) * size if high > low else size / 2)
        for value in values
    ]
