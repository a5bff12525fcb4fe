"""python -m examples.gomoku play | analyse | draw | learn | match"""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from random import Random
from typing import Annotated

import typer

from examples.gomoku import learn as learning
from examples.gomoku import match as matching
from examples.gomoku import play as playing
from examples.gomoku.board import after_typed, position_after
from examples.gomoku.game_tree import GameTree
from examples.gomoku.pictures import game_tree_svg, learned_tree_svg
from examples.gomoku.players import MODEL, TreePlayer, search_player
from examples.gomoku.search import Search
from gaintree.cli import app_of, run
from gaintree.files import check_suffix, write_file
from gaintree.language import N_, _
from gaintree.options.checks import one_of

Games = Annotated[int, typer.Option(metavar="N", min=2, help=N_("How many games to play."))]
Seed = Annotated[
    int | None,
    typer.Option(metavar="N", help=N_("The random seed for choosing among equally good moves.")),
]
Model = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help=N_("A tree.json file written by the learn command.")),
]
PICTURE = typer.Option(
    "--output", "-o", metavar="FILE", help=N_("Write the picture to this .svg file.")
)


def _write_picture(path: Path, svg: str | bytes) -> None:
    check_suffix(path, [".svg"])
    write_file(path, svg)
    print(_("Wrote {path}").format(path=path))


def overview() -> None:
    """Gomoku, by game tree and by decision tree.

    Examples:
      python -m examples.gomoku play --against tree
    """


def play(
    against: Annotated[
        str,
        typer.Option(
            metavar="search|tree",
            help=N_(
                "The opponent: game-tree search, or the decision tree, which explains its moves."
            ),
        ),
    ] = "search",
    second: Annotated[bool, typer.Option("--second", help=N_("Let the computer start."))] = False,
    seed: Seed = None,
    model: Model = None,
) -> None:
    """Play in the terminal.

    Examples:
      python -m examples.gomoku play --against tree --second
    """
    is_tree = one_of("--against", against, ("search", "tree")) == "tree"
    playing.play(
        TreePlayer(model or MODEL) if is_tree else search_player, int(second), Random(seed)
    )


def analyse(
    moves: Annotated[
        list[str] | None,
        typer.Argument(metavar=N_("MOVES"), help=N_("The moves so far, starting with X's.")),
    ] = None,
    depth: Annotated[
        int, typer.Option(metavar="N", min=1, max=6, help=N_("How many moves to look ahead."))
    ] = Search.depth,
    output: Annotated[Path | None, PICTURE] = None,
) -> None:
    """Show the game tree of a position.

    Examples:
      python -m examples.gomoku analyse H8 H9 G7 I9 -o game-tree.svg
    """
    position = reduce(after_typed, " ".join(moves or ()).split(), position_after())
    tree = GameTree(position, Search(depth))
    print(position, tree, sep="\n\n")
    if output:
        _write_picture(output, game_tree_svg(tree))


def draw(output: Annotated[Path, PICTURE], model: Model = None) -> None:
    """Draw the learned decision tree.

    Examples:
      python -m examples.gomoku draw -o tree.svg --lang zh
    """
    _write_picture(output, learned_tree_svg(TreePlayer(model or MODEL).model))


def learn(
    output: Annotated[
        Path | None,
        typer.Option(
            metavar=N_("FOLDER"),
            help=N_("Write to this folder, leaving the supplied tree unchanged."),
        ),
    ] = None,
    games: Games = 180,
    seed: Seed = 0,
) -> None:
    """Learn the tree from the search's own games.

    Examples:
      python -m examples.gomoku learn --games 30 --output mine
    """
    learning.learn(output or MODEL.parent, games, seed or 0)


def match(games: Games = 100, seed: Seed = 0, model: Model = None) -> None:
    """Measure the players against each other.

    Examples:
      python -m examples.gomoku match --games 10 --model mine/tree.json
    """
    matching.match(model or MODEL, games, seed or 0)


def main(arguments: list[str] | None = None) -> None:
    commands: list[Callable[..., None]] = [play, analyse, draw, learn, match]
    run("python -m examples.gomoku", lambda given: app_of(overview, commands), arguments)


if __name__ == "__main__":
    main()
