"""Four ways to choose a move, and a game between two of them."""

import warnings
from collections.abc import Callable, Iterator
from itertools import compress
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import gaintree as gt
from examples.gomoku.board import CENTRE, Position, around, position_after
from examples.gomoku.patterns import Shape
from examples.gomoku.search import Search, scored_moves
from gaintree.language import _

MODEL = Path(__file__).with_name("tree.json")
MOST_NEIGHBOURS = 8

Player = Callable[[Position], list[int]]
"""Gives the moves that it likes best. The game draws lots among them."""


def random_player(position: Position) -> list[int]:
    return sorted(position.near)


def one_move_scorer(position: Position) -> list[int]:
    scored = scored_moves(position)
    return [point for score, point in scored if score == scored[0][0]]


def search_player(position: Position) -> list[int]:
    return Search().best_moves(position)[1]


class Move(NamedTuple):
    """A move as the decision tree sees it: one row of its table."""

    makes: str
    also_makes: str
    """The second best of the point's four lines. More than a four is too rare to tell apart."""
    blocks: str
    """What the other side would make there: one stone more than it has on the board."""
    also_blocks: str
    own_neighbours: int
    other_neighbours: int


_BEST, _COUNTS = [shape.words for shape in Shape], range(MOST_NEIGHBOURS + 1)
_SECOND = _BEST[: Shape.FOUR + 1]
_VALUES = dict(zip(Move._fields, (_BEST, _SECOND, _BEST, _SECOND, _COUNTS, _COUNTS), strict=True))


def describe(position: Position, point: int) -> Move:
    side, shapes, beside = position.side, position.prospect(point).shapes, around(point, 1)
    own, other = shapes[side], shapes[1 - side]
    return Move(
        own[0].words,
        min(own[1], Shape.FOUR).words,
        other[0].words,
        min(other[1], Shape.FOUR).words,
        len(beside.intersection(position.moves[side::2])),
        len(beside.intersection(position.moves[1 - side :: 2])),
    )


class TreePlayer:
    """Makes five if it can, and otherwise plays where the tree thinks the search most likely to.

    It never looks ahead. Making five is not left to the tree, because a learned tree need not ask
    about it on every path: a winning move can share a leaf with ordinary ones.
    """

    def __init__(self, path: Path = MODEL) -> None:
        self.model = gt.load(path)
        if "play" not in self.model.classes:
            phrase = _(
                "{path} is not a Gomoku model. Give a tree.json file written by the learn command."
            )
            raise gt.GaintreeError(phrase.format(path=path))
        self._rules = {rule.node: rule for rule in self.model.rules()}
        n_moves = sum(rule.support for rule in self._rules.values())
        self.base_rate = sum(rule.rate * rule.support for rule in self._rules.values()) / n_moves
        """The share of all the moves in training that the search chose."""
        self._chances: dict[Move, float] = {}

    def chances(self, moves: list[Move]) -> list[float]:
        if new := list(set(moves).difference(self._chances)):
            found = self.model.predict_proba([move._asdict() for move in new])
            self._chances.update(zip(new, found[:, self.model.classes.index("play")], strict=True))
        return [self._chances[move] for move in moves]

    def _rate(self, position: Position, points: list[int]) -> dict[int, float]:
        return dict(zip(points, self.chances([describe(position, p) for p in points]), strict=True))

    def __call__(self, position: Position) -> list[int]:
        if wins := position.fives(position.side):
            return wins
        chances = self._rate(position, sorted(position.near))
        best = max(chances.values())
        return [point for point, chance in chances.items() if chance == best]

    def order(self, position: Position, points: list[int]) -> list[int]:
        """The likeliest first; equals keep their order."""
        return sorted(points, key=self._rate(position, points).__getitem__, reverse=True)

    def rule(self, move: Move) -> "gt.Rule":
        return self._rules[self.model.apply([move._asdict()])[0]]

    def conditions(self, move: Move) -> dict[str, list[Any]]:
        """For each column that the move's rule tests, the values that keep it in the same leaf."""
        row, leaf, allowed = move._asdict(), self.rule(move).node, {}
        with warnings.catch_warnings(action="ignore", category=gt.GaintreeWarning):
            for column, values in _VALUES.items():  # some are beyond what training saw
                stays = self.model.apply([row | {column: value} for value in values]) == leaf
                if not stays.all():
                    allowed[column] = list(compress(values, stays))
        return allowed


def opening(random: Random) -> Position:
    """Four stones at random on the 7 x 7 points in the middle."""
    return position_after(random.sample(sorted(around(CENTRE, 3) | {CENTRE}), 4))


def game(position: Position, players: tuple[Player, Player], random: Random) -> Iterator[Position]:
    """Every position from the one given to the end. The first player is X."""
    yield position
    while not position.is_over:
        position = position.after(random.choice(players[position.side](position)))
        yield position
