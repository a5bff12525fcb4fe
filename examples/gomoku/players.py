"""Four ways to choose a move, and a game between two of them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from examples.gomoku.board import CENTRE, Position, around, position_after
from examples.gomoku.patterns import Shape
from examples.gomoku.search import Search, scored_moves

MODEL = Path(__file__).with_name("tree.json")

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
    """What the other side would make there."""
    also_blocks: str
    own_neighbours: int
    other_neighbours: int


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
    """Plays where the tree thinks the search most likely to. It never looks ahead."""

    def __init__(self, path: Path = MODEL) -> None:
        import gaintree as gt  # the search needs nothing but Python

        self.model = gt.load(path)
        self._chances: dict[Move, float] = {}

    def chances(self, moves: list[Move]) -> list[float]:
        if new := list(set(moves).difference(self._chances)):
            found = self.model.predict_proba([move._asdict() for move in new])
            self._chances.update(zip(new, found[:, self.model.classes.index("play")], strict=True))
        return [self._chances[move] for move in moves]

    def _rate(self, position: Position, points: list[int]) -> dict[int, float]:
        return dict(zip(points, self.chances([describe(position, p) for p in points]), strict=True))

    def __call__(self, position: Position) -> list[int]:
        chances = self._rate(position, sorted(position.near))
        best = max(chances.values())
        return [point for point, chance in chances.items() if chance == best]

    def order(self, position: Position, points: list[int]) -> list[int]:
        """The likeliest first; equals keep their order."""
        return sorted(points, key=self._rate(position, points).__getitem__, reverse=True)

    def reason(self, position: Position, point: int) -> str:
        """The move in words, and the rule of its leaf."""
        move = describe(position, point)
        [leaf], [chance] = self.model.apply([move._asdict()]), self.chances([move])
        rule = next(rule for rule in self.model.rules() if rule.node == leaf)
        # These columns have no gaps, so where a gap would go is not worth saying.
        tests = "\n  and ".join(rule.conditions).replace(" or missing", "") or "anything"
        return (
            f"It makes: {move.makes}. It blocks: {move.blocks}. The rule:\n  if {tests}\n"
            f"  then the search plays it {chance:.1%} of the time. No other point rates higher."
        )


def opening(random: Random) -> Position:
    """Four stones at random on the 7 x 7 points in the middle."""
    return position_after(random.sample(sorted(around(CENTRE, 3) | {CENTRE}), 4))


def game(position: Position, players: tuple[Player, Player], random: Random) -> Iterator[Position]:
    """Every position from the one given to the end. The first player is X."""
    yield position
    while not position.is_over:
        position = position.after(random.choice(players[position.side](position)))
        yield position
