"""Self-play writes a table of moves, and gaintree turns it into a player."""

import csv
from collections.abc import Iterable
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import gaintree as gt
from examples.gomoku.board import Position, name_of
from examples.gomoku.patterns import Shape
from examples.gomoku.pictures import learned_tree_svg
from examples.gomoku.players import (
    Move,
    Player,
    TreePlayer,
    describe,
    one_move_scorer,
    opening,
    random_player,
)
from examples.gomoku.reasons import meanings
from examples.gomoku.search import DECIDED, Search
from gaintree.document import Grid, to_text
from gaintree.language import ENGLISH, _, current_language, ngettext, pgettext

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


def _legend() -> str:
    """The table's words are the same in every language, so they are explained."""
    words = meanings(pgettext("gomoku", "the side to move"), pgettext("gomoku", "the other side"))
    words["search"] = _("play if the search rates no other move higher, otherwise skip")
    if current_language() != ENGLISH:
        words |= {shape.words: shape.term for shape in reversed(Shape)}
    return to_text([Grid([_("In moves.csv"), _("Meaning")], list(words.items()), (0, 1))])


def learn(folder: Path, n_games: int, seed: int) -> None:
    """Write moves.csv, tree.json and tree.svg, and report on the games held out."""
    folder.mkdir(parents=True, exist_ok=True)
    table, model_path = folder / "moves.csv", folder / "tree.json"
    print(_("Playing {count} games...").format(count=n_games), flush=True)
    lessons = self_play(n_games, seed)
    held_out = [lesson for lesson in lessons if lesson.game % _HELD_OUT_EVERY == 0]
    write_table((lesson for lesson in lessons if lesson.game % _HELD_OUT_EVERY), table)

    print(_legend(), end="\n\n")
    bookkeeping = ["game", "stones", "point"]
    print(gt.rank(table, "search", ignore=bookkeeping), end="\n\n")
    # Nearly every move is a "skip". What counts is each leaf's rate, so size the tree by log loss.
    model = gt.fit(table, "search", ignore=bookkeeping, max_leaves=MAX_LEAVES, optimize="log_loss")
    model.save(model_path)
    (folder / "tree.svg").write_text(learned_tree_svg(model), encoding="utf-8")
    print(model, end="\n\n")

    players: dict[str, Player] = {
        _("tree of {leaves} leaves").format(leaves=model.n_leaves): TreePlayer(model_path),
        _("one-move scorer"): one_move_scorer,
        _("random play"): random_player,
    }
    n_held_out = len({lesson.game for lesson in held_out})
    title = ngettext(
        "In {positions} positions of {games} held-out game:",
        "In {positions} positions of {games} held-out games:",
        n_held_out,
    ).format(positions=len(held_out), games=n_held_out)
    rows = [[name, f"{agreement(player, held_out):.1%}"] for name, player in players.items()]
    print(to_text([title, Grid(["", _("agreement with the search")], rows)]))
    print(_("Wrote moves.csv, tree.json and tree.svg in {folder}").format(folder=folder))
