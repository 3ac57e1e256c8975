"""The straight lines that are painted on a page, and the frames of tables that they form."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

Point = tuple[float, float]

# Lines this close are one line, and a filled shape this thin is a line.
_SLACK = 2.5
_MIN_LENGTH = 5


class Rule(NamedTuple):
    # The x of an upright rule or the y of a level one, and its ends on the other axis.
    at: float
    start: float
    end: float


class Frame(NamedTuple):
    """Where a table's borders are, the outer ones included."""

    xs: list[float]
    ys: list[float]

    def holds(self, x: float, y: float) -> bool:
        return self.ys[0] < y < self.ys[-1] and self.xs[0] - 1 < x < self.xs[-1]


class Rules:
    def __init__(self) -> None:
        self.upright: list[Rule] = []
        self.level: list[Rule] = []

    def add(self, a: Point, b: Point) -> None:
        """A line, or a thin box, between two corners. Anything else is passed over."""
        (left, right), (top, bottom) = sorted((a[0], b[0])), sorted((a[1], b[1]))
        if right - left < _SLACK and bottom - top > _MIN_LENGTH:
            self.upright.append(Rule((left + right) / 2, top, bottom))
        elif bottom - top < _SLACK and right - left > _MIN_LENGTH:
            self.level.append(Rule((top + bottom) / 2, left, right))

    def finish(self) -> None:
        """Join the pieces in which borders are drawn, and sort them for the methods below."""
        self.upright, self.level = sorted(_joined(self.upright)), sorted(_joined(self.level))

    def part(self, left: float, right: float, y: float) -> bool:
        """Whether an upright rule stands in this gap of the baseline."""
        rules = self.upright
        between = rules[bisect_left(rules, (left,)) : bisect_left(rules, (right,))]
        return any(rule.start < y - 3 and y < rule.end for rule in between)

    def frames(self) -> Iterator[Frame]:
        """Those with at least two rows and two columns."""
        for group in _overlapping(self.upright):
            xs = _distinct([rule.at for rule in group])
            top, bottom = group[0].start, max(rule.end for rule in group)
            first = bisect_left(self.level, (top - _SLACK,))
            inside = self.level[first : bisect_right(self.level, (bottom + _SLACK,))]
            # An underline is level too, but it does not run from border to border.
            borders = [rule for rule in inside if _meets(rule.start, xs) and _meets(rule.end, xs)]
            # Tables that stand side by side share no level border.
            for table in _overlapping(borders):
                left, right = table[0].start - 2 * _SLACK, max(r.end for r in table) + 2 * _SLACK
                own = xs[bisect_left(xs, left) : bisect_right(xs, right)]
                if len(own) > 2 and len(ys := _distinct([rule.at for rule in table])) > 2:
                    yield Frame(own, ys)


def _meets(x: float, xs: list[float]) -> bool:
    return bisect_left(xs, x - 2 * _SLACK) < bisect_right(xs, x + 2 * _SLACK)


def _overlapping(rules: list[Rule]) -> Iterator[list[Rule]]:
    group: list[Rule] = []
    reach = 0.0
    for rule in sorted(rules, key=lambda rule: rule.start):
        if group and rule.start > reach + _SLACK:
            yield group
            group = []
        reach = max(reach, rule.end) if group else rule.end
        group.append(rule)
    if group:
        yield group


def _joined(rules: list[Rule]) -> Iterator[Rule]:
    for at, line in groupby(sorted(rules), key=lambda rule: round(rule.at)):
        for pieces in _overlapping(list(line)):
            yield Rule(at, pieces[0].start, max(piece.end for piece in pieces))


def _distinct(values: list[float]) -> list[float]:
    kept: list[float] = []
    for value in sorted(values):
        if not kept or value - kept[-1] > _MIN_LENGTH:
            kept.append(value)
    return kept
