"""Recall against time, for an index that has several settings."""

from collections.abc import Iterable

import numpy as np

from .measure import Point


def by_index(points: Iterable[Point]) -> dict[str, list[Point]]:
    groups: dict[str, list[Point]] = {}
    for point in points:
        groups.setdefault(point.label, []).append(point)
    return groups


def frontier(points: Iterable[Point]) -> list[Point]:
    """The points that no faster one matches in recall, fastest first."""
    kept: list[Point] = []
    for point in sorted(points, key=lambda p: p.single_ms):
        if point.recall > (kept[-1].recall if kept else 0):
            kept.append(point)
    return kept


def ms_at(curve: list[Point], recall: float) -> float | None:
    """The time to reach a recall, or None if no setting does.

    Between two settings it is interpolated, in the logarithms of the time and of the misses, where
    these curves are nearly straight. So no index loses by how its sweep happens to fall.
    """
    points = frontier(curve)
    if not points or points[-1].recall < recall:
        return None
    found = -np.log(np.maximum(1 - np.array([recall, *(p.recall for p in points)]), 1e-4))
    return float(np.exp(np.interp(found[0], found[1:], np.log([p.single_ms for p in points]))))


def fastest_at(points: Iterable[Point], recall: float) -> tuple[float, Point] | None:
    """The least time to reach a recall, with a point of the index that has it."""
    times = [(ms_at(curve, recall), curve[0]) for curve in by_index(points).values()]
    reached = [(ms, point) for ms, point in times if ms is not None]
    return min(reached, key=lambda pair: pair[0], default=None)
