"""Scoring moves and positions by their patterns, and looking ahead with alpha-beta pruning."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from examples.gomoku.board import Position, prospect_of
from examples.gomoku.patterns import FIVE, OPEN_FOUR

WIN = 10**9
"""Less the number of stones then on the board, so that a sooner win is worth more."""
DECIDED = WIN - 1000
_MOST_PER_POINT = 400
Ordering = Callable[[Position, list[int]], list[int]]


@cache
def _urgency(tally: int, side: int) -> int:
    points = prospect_of(tally).points
    return 3 * points[side] + 2 * points[1 - side]


def scored_moves(position: Position) -> list[tuple[int, int]]:
    """The one-move score of each near point, best first: what it makes, and what it blocks."""
    tallies, side = position.tallies, position.side
    return sorted([(_urgency(tallies[p], side), p) for p in position.near], reverse=True)


@cache
def _appraisers(side: int) -> tuple[Callable[[int], int], ...]:
    """From a point's tally: its worth to the side to move, to the other, and on balance."""

    @cache
    def own(tally: int) -> int:
        return prospect_of(tally).points[side]

    @cache
    def other(tally: int) -> int:
        return prospect_of(tally).points[1 - side]

    @cache
    def balance(tally: int) -> int:
        # Having the move counts. No one point counts for much, since a single stone spoils it.
        return 3 * min(own(tally), _MOST_PER_POINT) - 2 * min(other(tally), _MOST_PER_POINT)

    return own, other, balance


def assess(position: Position) -> tuple[int, bool, list[int]]:
    """Judge a position without looking ahead.

    Returns its value for the side to move, whether that is certain, and the points that must be
    blocked. Where there are such points, it has no value until one is played.
    """
    n_stones, side = len(position.moves), position.side
    if position.is_over:
        return (n_stones - WIN if position.is_won else 0), True, []
    near, (own, other, balance) = position.near, _appraisers(side)
    tallies = [position.tallies[point] for point in near]
    best = max(map(own, tallies))
    if best == FIVE:
        return WIN - n_stones - 1, True, []
    if FIVE in map(other, tallies):
        return 0, False, sorted(p for p in near if other(position.tallies[p]) == FIVE)
    if best == OPEN_FOUR:
        return WIN - n_stones - 3, True, []
    return best + sum(map(balance, tallies)), False, []


@dataclass
class Search:
    """Negamax, bounded by depth and width so that its moves do not depend on the machine.

    Parameters
    ----------
    depth : int
        Plies to look ahead. Blocking a five is forced, and does not count.
    width : int
        How many of the best-scoring moves to try in each position.
    ordering : callable, optional
        Rearranges those moves. That changes how many nodes are visited, but no value.
    """

    depth: int = 4
    width: int = 8
    ordering: Ordering | None = None
    nodes: int = 0

    def moves(self, position: Position) -> list[int]:
        moves = [point for _, point in scored_moves(position)[: self.width]]
        return self.ordering(position, moves) if self.ordering else moves

    def value(self, position: Position, depth: int, alpha: int = -WIN, beta: int = WIN) -> int:
        """For the side to move. It is exact between alpha and beta, and a bound outside them."""
        self.nodes += 1
        value, is_certain, blocks = assess(position)
        if blocks:
            return -self.value(position.after(blocks[0]), depth, -beta, -alpha)
        if is_certain or depth <= 0:
            return value
        best = -WIN
        for point in self.moves(position):
            best = max(
                best, -self.value(position.after(point), depth - 1, -beta, -max(alpha, best))
            )
            if best >= beta:  # the other side has a better line than to allow this one
                break
        return best

    def best_moves(self, position: Position) -> tuple[int, list[int]]:
        """The position's value, and every move that reaches it."""
        best = -WIN
        found: list[int] = []
        for point in assess(position)[2] or self.moves(position):
            value = -self.value(position.after(point), self.depth - 1, -WIN, 1 - best)
            if value > best:
                best, found = value, []
            if value == best:
                found.append(point)
        return best, found
