"""Self-play writes a table of moves, and gaintree turns it into a player."""

import csv
from collections.abc import Iterable
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import gaintree as gt
from examples.gomoku.board import Position, name_of
from examples.gomoku.players import (
    Move,
    Player,
    TreePlayer,
    describe,
    one_move_scorer,
    opening,
    random_player,
)
from examples.gomoku.search import DECIDED, Search

MAX_LEAVES = 40
_MAX_STONES = 50
_HELD_OUT_EVERY = 6
_SLIPS = 0.1
"""How often self-play makes a random move, so that the table shows how mistakes are punished."""


class Lesson(NamedTuple):
    game: int
    position: Position
    best: list[int]
    """The moves that the search rates highest."""


def self_play(n_games: int, seed: int) -> list[Lesson]:
    lessons, random = [], Random(seed)
    for number in range(n_games):
        position = opening(random)
        while not position.is_over and len(position.moves) < _MAX_STONES:
            value, best = Search().best_moves(position)
            if value > -DECIDED:  # where every move loses, there is nothing to learn
                lessons.append(Lesson(number, position, best))
            choices = random_player(position) if random.random() < _SLIPS else best
            position = position.after(random.choice(choices))
    return lessons


def write_table(lessons: Iterable[Lesson], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["game", "stones", "point", *Move._fields, "search"])
        for number, position, best in lessons:
            for point in sorted(position.near):
                place = number, len(position.moves), name_of(point)
                label = "play" if point in best else "skip"
                writer.writerow([*place, *describe(position, point), label])


def agreement(player: Player, lessons: list[Lesson]) -> float:
    """The chance that the player makes one of the search's best moves."""
    return fmean(fmean(p in lesson.best for p in player(lesson.position)) for lesson in lessons)


def learn(folder: Path, n_games: int, seed: int) -> None:
    """Write moves.csv, tree.json and tree.svg, and report on the games held out."""
    folder.mkdir(parents=True, exist_ok=True)
    table, model_path = folder / "moves.csv", folder / "tree.json"
    print(f"Playing {n_games} games...", flush=True)
    lessons = self_play(n_games, seed)
    held_out = [lesson for lesson in lessons if lesson.game % _HELD_OUT_EVERY == 0]
    write_table((lesson for lesson in lessons if lesson.game % _HELD_OUT_EVERY), table)

    bookkeeping = ["game", "stones", "point"]
    print(gt.rank(table, "search", ignore=bookkeeping), end="\n\n")
    # Nearly every move is a "skip". What counts is each leaf's rate, so size the tree by log loss.
    model = gt.fit(table, "search", ignore=bookkeeping, max_leaves=MAX_LEAVES, optimize="log_loss")
    model.save(model_path)
    (folder / "tree.svg").write_text(gt.export(model, "svg"), encoding="utf-8")
    print(model, end="\n\n")

    n_held_out = len({lesson.game for lesson in held_out})
    print(f"Agreement with the search in {len(held_out)} positions of {n_held_out} held-out games:")
    players: dict[str, Player] = {
        f"tree, {model.n_leaves} leaves": TreePlayer(model_path),
        "one-move scorer": one_move_scorer,
        "random play": random_player,
    }
    for name, player in players.items():
        print(f"  {name:<18}{agreement(player, held_out):6.1%}")
    print(f"Wrote moves.csv, tree.json and tree.svg in {folder}")
