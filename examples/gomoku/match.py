"""Matches between the players, and the tree's worth as the search's move ordering."""

from collections import Counter
from pathlib import Path
from random import Random

from examples.gomoku.board import Position
from examples.gomoku.players import (
    Player,
    TreePlayer,
    game,
    one_move_scorer,
    opening,
    random_player,
    search_player,
)
from examples.gomoku.search import Ordering, Search, assess

_Z95 = 1.96


def results(first: Player, second: Player, n_games: int, seed: int) -> Counter[str]:
    """The first player's wins, losses and draws. Each opening is played from both sides."""
    counts: Counter[str] = Counter()
    for number in range(n_games):
        random, side = Random(f"match {seed} {number // 2}"), number % 2
        *_, end = game(opening(random), (second, first) if side else (first, second), random)
        counts["drawn" if not end.is_won else "lost" if end.side == side else "won"] += 1
    return counts


def share_of_decided(won: int, lost: int) -> str:
    """With Wilson's 95% interval."""
    n = won + lost
    if not n:
        return "-"
    middle, half = won + _Z95**2 / 2, _Z95 * (won * lost / n + _Z95**2 / 4) ** 0.5
    low, high = (abs(middle + side) / (n + _Z95**2) for side in (-half, half))
    return f"{won / n:.1%} ({low:.1%} to {high:.1%})"


def nodes_visited(positions: list[Position], ordering: Ordering | None) -> int:
    search = Search(ordering=ordering)
    for position in positions:
        search.best_moves(position)
    return search.nodes


def open_positions(n_positions: int, seed: int) -> list[Position]:
    """One from each of some games, in which the side to move has a real choice."""
    random, positions = Random(f"ordering {seed}"), []
    for _ in range(n_positions):
        played = game(opening(random), (one_move_scorer, one_move_scorer), random)
        positions.append(random.choice([p for p in played if not any(assess(p)[1:])]))
    return positions


def match(model_path: Path, n_games: int, seed: int) -> None:
    tree = TreePlayer(model_path)
    pairings: dict[str, tuple[Player, Player]] = {
        "search v one-move scorer": (search_player, one_move_scorer),
        "tree v random play": (tree, random_player),
        "tree v one-move scorer": (tree, one_move_scorer),
        "tree v search": (tree, search_player),
    }
    print(f"{f'{n_games} games each':<26}  won  lost drawn  won of decided (95% interval)")
    for name, players in pairings.items():
        counts = results(*players, n_games, seed)
        won, lost, drawn = counts["won"], counts["lost"], counts["drawn"]
        print(f"{name:<26}{won:5}{lost:6}{drawn:6}  {share_of_decided(won, lost)}", flush=True)

    positions = open_positions(n_games, seed)
    orderings: dict[str, Ordering | None] = {
        "one-move score": None,
        "tree, ties by score": tree.order,
        "tree alone": lambda position, points: tree.order(position, sorted(points)),
        "board order": lambda _, points: sorted(points),
    }
    nodes = {name: nodes_visited(positions, ordering) for name, ordering in orderings.items()}
    print(f"\nNodes searched in {len(positions)} positions, by the order of the same moves:")
    for name, count in nodes.items():
        print(f"  {name:<22}{count:9,}  {count / nodes['one-move score'] - 1:+7.1%}")
