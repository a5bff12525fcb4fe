"""Why the tree played a move: what it does on the board, and the rule of its leaf."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from examples.gomoku.board import DIRECTIONS, STEPS, STONES, Position, moved, name_of, names_of
from examples.gomoku.patterns import REACH, Shape, shape_of
from examples.gomoku.players import MOST_NEIGHBOURS, Move, TreePlayer, describe
from gaintree.language import _, either, pgettext

_STONES = {Shape.OPEN_TWO: 2, Shape.OPEN_THREE: 3, Shape.OPEN_FOUR: 4}
_LEAST_LIFT = 1.1
"""A rule under which the search plays no more often than anywhere else is no reason."""


class Line(NamedTuple):
    """A shape on the board."""

    shape: Shape
    stones: frozenset[int]
    """Only those that it needs."""
    direction: tuple[int, int]

    @property
    def term(self) -> str:
        """X.XXX.X wins as an open four does, and the players count it as one, but it is none."""
        doubles = {
            Shape.OPEN_TWO: _("two twos in one line, as good as an open two"),
            Shape.OPEN_THREE: _("two threes in one line, as good as an open three"),
            Shape.OPEN_FOUR: _("two fours in one line, as good as an open four"),
        }
        is_double = self.shape in doubles and len(self.stones) > _STONES[self.shape]
        return doubles[self.shape] if is_double else self.shape.term


def _line(position: Position, point: int, direction: tuple[int, int], side: int) -> Line:
    """What `side` has along one line, with a stone on the point."""
    own, (down, right) = {point, *position.moves[side::2]}, direction
    points = [moved(point, down * step, right * step) for step in STEPS]
    marks = ["x" if p in own else "#" if p is None or p in position.moves else "." for p in points]
    shape = shape_of("".join(marks))
    for step in sorted(STEPS, key=abs)[:0:-1]:  # from the ends inward
        at = step + REACH
        without = [*marks[:at], ".", *marks[at + 1 :]]
        if marks[at] == "x" and shape_of("".join(without)) == shape:
            marks = without
    stones = (p for p, mark in zip(points, marks, strict=True) if p is not None and mark == "x")
    return Line(shape, frozenset(stones), direction)


def _best_lines(position: Position, point: int, side: int) -> list[Line]:
    """The two that the tree is told of, if they are worth a word."""
    lines = [_line(position, point, direction, side) for direction in DIRECTIONS]
    lines.sort(key=lambda line: -line.shape)
    return [line for line in lines[:2] if line.shape >= Shape.OPEN_TWO]


def _names(points: frozenset[int]) -> str:
    return names_of(sorted(points))


def _denial(position: Position, point: int, line: Line) -> str:
    """A block only if the move spoils a shape that stands on the board."""
    other, stones = 1 - position.side, line.stones - {point}
    held, left = (
        _line(board, min(stones), line.direction, other)
        for board in (position, position.after(point))
    )
    if held.stones == stones and left.shape < held.shape < Shape.OPEN_FOUR:
        phrase = _("The move blocks {held} ({stones}): {side} would have made {shape} here.")
    else:
        phrase = _("The move takes a point where {side} would have made {shape} with {stones}.")
    return phrase.format(held=held.term, stones=_names(stones), side=STONES[other], shape=line.term)


def effects(position: Position, point: int) -> Iterator[str]:
    """What a move does, with the stones that a person can check it by."""
    other, after = 1 - position.side, position.after(point)
    for line in _best_lines(position, point, position.side):
        yield _("The move makes {shape}: {stones}.").format(
            shape=line.term, stones=_names(line.stones)
        )
        if after.is_won:
            return
    for line in _best_lines(position, point, other):
        yield _denial(position, point, line)
    if fives := after.fives(other):
        yield _("{side} can still make five at {points}.").format(
            side=STONES[other], points=either(map(name_of, fives))
        )


def meanings(own: str, other: str) -> dict[str, str]:
    """Of the table's columns, given what to call the two sides."""
    phrases = (
        _("the best line that {own} makes"),
        _("the second best line that {own} makes"),
        _("the best line that {other} would make there"),
        _("the second best line that {other} would make there"),
        _("stones of {own} next to the point"),
        _("stones of {other} next to the point"),
    )
    pairs = zip(Move._fields, phrases, strict=True)
    return {column: phrase.format(own=own, other=other) for column, phrase in pairs}


def _shapes_text(allowed: Sequence[str], is_second: bool) -> str:
    """Those that the rule allows or, if that is shorter, those that it does not."""
    known = [shape for shape in Shape if shape <= Shape.FOUR or not is_second]
    is_negated = Shape.NOTHING.words in allowed and 2 * len(allowed) > len(known)
    shapes = [shape for shape in known if (shape.words in allowed) != is_negated]
    or_more = [pgettext("gomoku", "better")] * (is_second and Shape.FOUR in shapes)
    *others, last = [shape.term for shape in shapes] + or_more
    if not others:
        return pgettext("gomoku", "not {shape}").format(shape=last) if is_negated else last
    # `either` would put spaces between Chinese words, and Chinese has its own form for "neither".
    if is_negated:
        phrase = pgettext("gomoku", "neither {first} nor {last}")
    else:
        phrase = pgettext("gomoku", "{first} or {last}")
    return phrase.format(first=pgettext("between names", ", ").join(others), last=last)


def _counts_text(counts: Sequence[int]) -> str:
    if counts[-1] == MOST_NEIGHBOURS:
        return pgettext("gomoku", "{count} or more").format(count=counts[0])
    return either(map(str, counts))


def _rule(tree: TreePlayer, position: Position, move: Move) -> Iterator[str]:
    sides = [pgettext("gomoku", "{stone}").format(stone=stone) for stone in STONES]
    labels = meanings(sides[position.side], sides[1 - position.side])
    for column, values in tree.conditions(move).items():
        if isinstance(values[0], int):
            text = _counts_text(values)
        else:
            text = _shapes_text(values, column.startswith("also"))
        yield "  " + pgettext("gomoku", "{what}: {value}").format(what=labels[column], value=text)


def reasons(tree: TreePlayer, position: Position, point: int) -> Iterator[str]:
    """For one of the tree's best moves, a line at a time."""
    if not position.moves:
        yield _("The board is empty, so the computer takes the centre.")
        return
    yield from effects(position, point)
    if position.after(point).is_won:
        yield _("A move that wins is always played, without asking the tree.")
        return
    move = describe(position, point)
    rule = tree.rule(move)
    if (lift := rule.rate / tree.base_rate) >= _LEAST_LIFT:
        yield _("The move matches this rule of the tree:")
        yield from _rule(tree, position, move)
        yield _(
            "In training, the search chose {chosen:,.0f} of {moves:,.0f} such moves, which is "
            "{lift:.1f} times the rate for all moves."
        ).format(chosen=rule.rate * rule.support, moves=rule.support, lift=lift)
    else:
        yield _("The tree has no strong reason for this move.")
    if (count := len(tree(position))) > 1:
        yield _(
            "The move was chosen at random among the {count} points with the highest score."
        ).format(count=count)
    else:
        yield _("No other point scores as high.")
