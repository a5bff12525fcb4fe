"""A position on the 15 x 15 board. Five or more in a row wins."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import NamedTuple
from unicodedata import normalize

from examples.gomoku.patterns import REACH, Shape, points, shape_of
from gaintree.errors import GaintreeError
from gaintree.language import _

SIZE = 15
POINTS = range(SIZE * SIZE)
CENTRE = len(POINTS) // 2
LETTERS = "ABCDEFGHIJKLMNO"
STONES = "XO"
"""X moves first."""

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
STEPS = range(-REACH, REACH + 1)
_EDGE = 3
# A line is a number with two bits a point: 0 for empty, 1 for X, 2 for O, 3 for off the board.
_PLACE = {step: 4 ** (step + REACH) for step in STEPS}
# A tally counts a point's four lines by shape, three bits a shape: those of X, then those of O.
_SIDE_BITS = 3 * len(Shape)


def moved(point: int, down: int, right: int) -> int | None:
    row, column = point // SIZE + down, point % SIZE + right
    return row * SIZE + column if 0 <= row < SIZE and 0 <= column < SIZE else None


@cache
def around(point: int, distance: int) -> frozenset[int]:
    steps = range(-distance, distance + 1)
    found = (moved(point, down, right) for down in steps for right in steps)
    return frozenset(other for other in found if other is not None and other != point)


@cache
def _lines_that_see(point: int) -> list[tuple[int, int, int]]:
    """Each other point in line with this one, that line's number, and this one's place in it."""
    return [
        (other, 4 * other + direction, _PLACE[-step])
        for direction, (down, right) in enumerate(DIRECTIONS)
        for step in STEPS
        if step and (other := moved(point, down * step, right * step)) is not None
    ]


@cache
def _tally_of(line: int) -> int:
    tally = 0
    for side, marks in enumerate((".x##", ".#x#")):
        text = "".join(marks[line // _PLACE[step] % 4] if step else "x" for step in STEPS)
        tally += 1 << (side * _SIDE_BITS + 3 * shape_of(text))
    return tally


class Prospect(NamedTuple):
    """What X, and what O, would make on a point."""

    shapes: tuple[list[Shape], ...]
    """The four lines, best first."""
    points: tuple[int, ...]


@cache
def prospect_of(tally: int) -> Prospect:
    shapes = tuple(
        [each for shape in reversed(Shape) for each in [shape] * (tally >> (start + 3 * shape) & 7)]
        for start in (0, _SIDE_BITS)
    )
    return Prospect(shapes, tuple(map(points, shapes)))


class Position(NamedTuple):
    """It never changes, so a search takes nothing back. A move updates only the lines it is in."""

    moves: tuple[int, ...]
    near: frozenset[int]
    """The empty points within two of a stone: the only moves that a player considers."""
    lines: list[int]
    tallies: list[int]
    is_won: bool = False
    """Whether the last move made five."""

    @property
    def side(self) -> int:
        """Who is to move: 0 for X, 1 for O."""
        return len(self.moves) % 2

    @property
    def is_over(self) -> bool:
        return self.is_won or not self.near

    def prospect(self, point: int) -> Prospect:
        return prospect_of(self.tallies[point])

    def fives(self, side: int) -> list[int]:
        """The empty points on which a stone of `side` would make five."""
        return sorted(p for p in self.near if self.prospect(p).shapes[side][0] == Shape.FIVE)

    def winning_stones(self) -> list[int]:
        """The stones of every row of five or more that the last move made."""
        own, stones = set(self.moves[1 - self.side :: 2]), set[int]()
        for last, (down, right), start in product(self.moves[-1:], DIRECTIONS, range(-REACH, 1)):
            five = [moved(last, down * step, right * step) for step in range(start, start + 5)]
            if own.issuperset(five):
                stones |= own.intersection(five)
        return sorted(stones)

    def after(self, point: int) -> "Position":
        lines, tallies, stone = self.lines.copy(), self.tallies.copy(), self.side + 1
        for other, number, place in _lines_that_see(point):
            old = lines[number]
            lines[number] = new = old + stone * place
            tallies[other] += _tally_of(new) - _tally_of(old)
        moves = (*self.moves, point)
        near = (self.near | around(point, 2) if self.moves else around(point, 2)).difference(moves)
        is_won = self.prospect(point).shapes[self.side][0] == Shape.FIVE
        return Position(moves, near, lines, tallies, is_won)

    def __str__(self) -> str:
        """The board, with the last move as [X] and the rest of a winning row as (X)."""
        cells = [" . "] * len(POINTS)
        marks = dict.fromkeys(self.winning_stones(), "({})")
        marks |= dict.fromkeys(self.moves[-1:], "[{}]")
        for turn, point in enumerate(self.moves):
            cells[point] = marks.get(point, " {} ").format(STONES[turn % 2])
        rows = [
            f"{row + 1:>2} {''.join(cells[row * SIZE : (row + 1) * SIZE])} {row + 1}"
            for row in reversed(range(SIZE))
        ]
        letters = "    " + "  ".join(LETTERS)
        return "\n".join([letters, *rows, letters])


@cache
def _empty() -> Position:
    lines = [
        sum(_EDGE * _PLACE[s] for s in STEPS if moved(point, down * s, right * s) is None)
        for point in POINTS
        for down, right in DIRECTIONS
    ]
    tallies = [sum(map(_tally_of, lines[4 * point : 4 * point + 4])) for point in POINTS]
    return Position((), frozenset([CENTRE]), lines, tallies)


def position_after(moves: Iterable[int] = ()) -> Position:
    position = _empty()
    for point in moves:
        position = position.after(point)
    return position


def name_of(point: int) -> str:
    return f"{LETTERS[point % SIZE]}{point // SIZE + 1}"


def names_of(points: Iterable[int]) -> str:
    return " ".join(map(name_of, points))


def point_named(text: str) -> int:
    """Read H8 or 8H, in either case, and in the full-width letters of a Chinese keyboard too."""
    name = normalize("NFKC", text).strip().upper()
    name = re.sub(r"^(\d+)[ ,]*([A-Z])$", r"\2\1", name)
    found = re.fullmatch(r"([A-O])[ ,]*(1[0-5]|[1-9])", name)
    if not found:
        phrase = _("{text!r} is not a point. Give a column A to O and a row 1 to 15, such as H8.")
        raise GaintreeError(phrase.format(text=text))
    return (int(found[2]) - 1) * SIZE + LETTERS.index(found[1])


def after_typed(position: Position, text: str) -> Position:
    """The position after the move that a person typed, or an error that says why it is illegal."""
    point = point_named(text)
    if position.is_over:
        raise GaintreeError(_("The game is over before {point}.").format(point=name_of(point)))
    if point in position.moves:
        phrase = _("{point} is taken. Choose an empty point.")
        raise GaintreeError(phrase.format(point=name_of(point)))
    return position.after(point)
