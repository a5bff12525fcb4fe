"""python -m examples.gomoku play | learn | match"""

import argparse
import sys
from pathlib import Path
from random import Random

from examples.gomoku.match import match
from examples.gomoku.play import play
from examples.gomoku.players import MODEL, TreePlayer, search_player

_LEAST_GAMES = 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m examples.gomoku", description="Gomoku, by game tree and by decision tree."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    playing = commands.add_parser("play", help="play in the terminal")
    playing.add_argument("--against", choices=["search", "tree"], default="search")
    playing.add_argument("--second", action="store_true", help="let the computer start")
    playing.add_argument("--seed", type=int, help="for its choice among equal moves")
    learning = commands.add_parser("learn", help="learn the tree from the search's own games")
    learning.add_argument("--output", type=Path, default=MODEL.parent, metavar="FOLDER")
    matching = commands.add_parser("match", help="measure the players against each other")
    for command, n_games in ((learning, 180), (matching, 100)):
        command.add_argument("--games", type=int, default=n_games, help="default: %(default)s")
        command.add_argument("--seed", type=int, default=0)
    for command in (playing, matching):
        command.add_argument("--model", type=Path, default=MODEL, help="a tree.json from learn")
    return parser


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    given = parser.parse_args(arguments)
    if given.command != "play" and given.games < _LEAST_GAMES:
        parser.error(f"--games must be {_LEAST_GAMES} or more")
    try:
        if given.command == "play":
            opponent = TreePlayer(given.model) if given.against == "tree" else search_player
            play(opponent, int(given.second), Random(given.seed))
        elif given.command == "match":
            match(given.model, given.games, given.seed)
        else:
            from examples.gomoku.learn import learn

            learn(given.output, given.games, given.seed)
    except (ValueError, OSError) as error:  # a GaintreeError is a ValueError
        parser.exit(2, f"error: {error}\n")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
