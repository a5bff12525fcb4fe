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
from gaintree.document import Grid, to_text
from gaintree.language import _, pgettext

_Z95 = 1.96


def results(first: Player, second: Player, n_games: int, seed: int) -> Counter[str]:
    """The first player's wins, losses and draws. Each opening is played from both sides."""
    counts: Counter[str] = Counter()
    for number in range(n_games):
        random, side = Random(f"match {seed} {number // 2}"), number % 2
        end = [*game(opening(random), (second, first) if side else (first, second), random)][-1]
        counts["drawn" if not end.is_won else "lost" if end.side == side else "won"] += 1
    return counts


def share_of_decided(won: int, lost: int) -> str:
    """With Wilson's 95% interval."""
    n = won + lost
    if not n:
        return "-"
    middle, half = won + _Z95**2 / 2, _Z95 * (won * lost / n + _Z95**2 / 4) ** 0.5
    low, high = (abs(middle + side) / (n + _Z95**2) for side in (-half, half))
    return pgettext("gomoku", "{share:.1%} ({low:.1%} to {high:.1%})").format(
        share=won / n, low=low, high=high
    )


def nodes_visited(positions: list[Position], ordering: Ordering | None) -> int:
    search = Search(ordering=ordering)
    for position in positions:
        search.best_moves(position)
    return search.nodes


def open_positions(n_positions: int, seed: int) -> list[Position]:
    """One from each of some games, in which the side to move has a real choice."""
    random = Random(f"ordering {seed}")
    positions: list[Position] = []
    while len(positions) < n_positions:
        played = game(opening(random), (one_move_scorer, one_move_scorer), random)
        positions.append(random.choice([p for p in played if not any(assess(p)[1:])]))
    return positions


def match(model_path: Path, n_games: int, seed: int) -> None:
    tree = TreePlayer(model_path)
    pairings: dict[str, tuple[Player, Player]] = {
        _("search v one-move scorer"): (search_player, one_move_scorer),
        _("tree v random play"): (tree, random_player),
        _("tree v one-move scorer"): (tree, one_move_scorer),
        _("tree v search"): (tree, search_player),
    }
    rows = []
    for name, players in pairings.items():
        print(_("Playing {count} games, {pair}...").format(count=n_games, pair=name), flush=True)
        counts = results(*players, n_games, seed)
        won, lost, drawn = counts["won"], counts["lost"], counts["drawn"]
        rows.append([name, str(won), str(lost), str(drawn), share_of_decided(won, lost)])
    header = [
        "",
        pgettext("gomoku", "won"),
        pgettext("gomoku", "lost"),
        pgettext("gomoku", "drawn"),
    ]
    header.append(_("win rate without draws (95% interval)"))
    print("", to_text([Grid(header, rows)]), "", sep="\n", flush=True)

    positions = open_positions(n_games, seed)
    orderings: dict[str, Ordering | None] = {
        _("one-move score"): None,
        _("tree, then one-move score"): tree.order,
        _("tree alone"): lambda position, points: tree.order(position, sorted(points)),
        _("board order"): lambda position, points: sorted(points),
    }
    nodes = [nodes_visited(positions, ordering) for ordering in orderings.values()]
    rows = [
        [name, f"{count:,}", f"{count / nodes[0] - 1:+.1%}"]
        for name, count in zip(orderings, nodes, strict=True)
    ]
    title = _("Searching {count} positions, with the same moves in different orders:")
    header = ["", pgettext("gomoku", "nodes"), pgettext("gomoku", "change")]
    print(to_text([title.format(count=len(positions)), Grid(header, rows)]))
