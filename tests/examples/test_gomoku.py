import io
from random import Random

import pytest
from scipy.stats import binomtest

import gaintree as gt
from examples.gomoku.__main__ import main
from examples.gomoku.board import POINTS, SIZE, name_of, point_named, position_after
from examples.gomoku.match import open_positions, results, share_of_decided
from examples.gomoku.patterns import Shape, shape_of
from examples.gomoku.players import (
    TreePlayer,
    game,
    one_move_scorer,
    opening,
    random_player,
    search_player,
)
from examples.gomoku.search import DECIDED, WIN, Search, assess


def position(xs, os):
    """X's and O's stones, played in turn."""
    names = [None] * (len(xs.split()) + len(os.split()))
    names[::2], names[1::2] = xs.split(), os.split()
    return position_after(map(point_named, names))


def names(points):
    return {name_of(point) for point in points}


def makes_five(stones, point):
    """By counting, with no table."""
    places = {divmod(stone, SIZE) for stone in (*stones, point)}
    row, column = divmod(point, SIZE)
    return any(
        all((row + down * step, column + right * step) in places for step in range(at, at + 5))
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
        for at in range(-4, 1)
    )


@pytest.mark.parametrize(
    ("line", "shape"),
    [
        ("xxxxxx...", Shape.FIVE),
        ("..xxxx...", Shape.OPEN_FOUR),
        (".#xxxx...", Shape.FOUR),
        ("..x.xxx..", Shape.FOUR),
        (".#xxxx#..", Shape.NOTHING),
        ("...xxx...", Shape.OPEN_THREE),
        ("..x.xx...", Shape.OPEN_THREE),
        (".#.xxx.#.", Shape.THREE),
        ("...xx....", Shape.OPEN_TWO),
        ("..#xx....", Shape.TWO),
        ("....x....", Shape.NOTHING),
    ],
)
def test_shapes(line, shape):
    assert shape_of(line) == shape


@pytest.mark.parametrize("seed", range(10))
def test_wins_equal_those_found_by_counting(seed):
    now = position_after()
    for point in Random(seed).sample(POINTS, len(POINTS)):
        expected, now = makes_five(now.moves[now.side :: 2], point), now.after(point)
        assert now.is_won == expected
    assert not now.near and now.is_over


def test_a_row_does_not_wrap_round_the_edge():
    assert not position("M1 N1 O1 A2 B2", "H8 H10 J8 J10").is_won


def test_search_takes_a_win_in_one_even_when_threatened():
    assert names(search_player(position("A1 B1 C1 D1", "H8 I8 J8 K8"))) == {"E1"}


def test_search_blocks_a_loss_in_one():
    assert names(search_player(position("G8 A1 B1 C1", "H8 I8 J8 K8"))) == {"L8"}


def test_search_finds_a_forced_win_in_three_plies():
    now = position("E8 F8 G8 H5 H6 H7", "D8 H4 A1 A15 O1 O15")  # H8 makes two fours
    value, moves = Search().best_moves(now)
    assert names(moves) == {"H8"} and value == WIN - len(now.moves) - 3
    now = now.after(moves[0])
    for reply in set(POINTS).difference(now.moves):
        later = now.after(reply)
        assert later.after(search_player(later)[0]).is_won


def minimax(search, now, depth, side):
    """For `side`, with no pruning and no negation."""
    value, is_certain, blocks = assess(now)
    if is_certain or (depth == 0 and not blocks):
        return value if now.side == side else -value
    moves, depth = (blocks, depth) if blocks else (search.moves(now), depth - 1)
    values = [minimax(search, now.after(point), depth, side) for point in moves]
    return max(values) if now.side == side else min(values)


@pytest.mark.parametrize(("depth", "width"), [(1, 225), (2, 12), (3, 5), (4, 3)])
def test_alpha_beta_equals_minimax_in_any_order(depth, width):
    for now in open_positions(8, seed=depth):
        search = Search(depth, width)
        values = {p: minimax(search, now.after(p), depth - 1, now.side) for p in search.moves(now)}
        best = max(values.values())
        for ordering in (None, lambda _, points: points[::-1]):
            value, moves = Search(depth, width, ordering).best_moves(now)
            assert (value, set(moves)) == (best, {p for p in values if values[p] == best})


def test_search_plays_on_when_all_is_lost():
    value, moves = Search().best_moves(position("A1 A15 O1 O15", "H8 I8 J8 K8"))
    assert value < -DECIDED and names(moves) == {"G8", "L8"}


def test_colours_are_swapped_on_each_opening():
    seen = []

    def watcher(now):
        if len(now.moves) < 6:
            seen.append((now.moves[:4], now.side))
        return one_move_scorer(now)

    assert results(watcher, random_player, 4, seed=0) == {"won": 4}
    assert len({moves for moves, _ in seen}) == 2 and [side for _, side in seen] == [0, 1, 0, 1]


@pytest.mark.parametrize(("won", "lost"), [(0, 9), (41, 17), (100, 0)])
def test_interval_is_wilsons(won, lost):
    low, high = binomtest(won, won + lost).proportion_ci(method="wilson")
    assert share_of_decided(won, lost).endswith(f"({low:.1%} to {high:.1%})")


def test_shipped_tree_is_small_and_beats_random_play():
    tree = TreePlayer()
    assert tree.model.n_leaves <= 40
    assert results(tree, random_player, 100, seed=1)["won"] >= 99


def test_shipped_tree_wins_before_it_blocks():
    tree = TreePlayer()
    assert names(tree(position("A1 B1 C1 D1", "H8 I8 J8 K8"))) == {"E1"}
    assert names(tree(position("G8 E4 F4 G4", "H8 I8 J8 K8"))) == {"L8"}


def run(monkeypatch, capsys, typed, *arguments):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed)))
    main(["play", "--seed", "0", *arguments])
    return capsys.readouterr().out


def test_mistakes_are_asked_again_and_undo_works(monkeypatch, capsys):
    typed = ["undo", "P1", "h16", "", "ｈ８", "H8", "undo", "quit", "a1"]
    text = run(monkeypatch, capsys, typed)
    assert text.count("Give a column") == 3 and text.count("O plays") == 1
    assert "nothing to undo" in text and "H8 is taken" in text
    assert text.endswith(f"{position_after()}\nX> ")


def test_the_tree_gives_its_reasons_and_wins(monkeypatch, capsys):
    typed = [f"{letter}{row}" for row in (1, 15, 3, 13) for letter in "ADGJM"]
    text = run(monkeypatch, capsys, typed, "--against", "tree", "--second")
    assert "You lose" in text and "It makes: five" in text and "makes = five" in text


def test_a_game_ends_at_five():
    *_, before, end = game(opening(Random(0)), (one_move_scorer, random_player), Random(0))
    assert not before.is_over and makes_five(before.moves[before.side :: 2], end.moves[-1])


def test_learn_and_match(tmp_path, capsys, compiled):
    main(["learn", "--games", "7", "--output", str(tmp_path)])
    assert "of 2 held-out games" in capsys.readouterr().out
    lines = (tmp_path / "moves.csv").read_text("utf-8").splitlines()
    games = {line.split(",")[0] for line in lines}
    assert games == {"game", "1", "2", "3", "4", "5"}
    assert 1 < gt.load(tmp_path / "tree.json").n_leaves <= 40
    main(["match", "--games", "2", "--model", str(tmp_path / "tree.json")])
    assert "tree, ties by score" in capsys.readouterr().out
