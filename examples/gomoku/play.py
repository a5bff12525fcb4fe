"""A game in the terminal."""

from random import Random
from unicodedata import normalize

from examples.gomoku.board import STONES, Position, name_of, point_named, position_after
from examples.gomoku.players import Player, TreePlayer


def play(opponent: Player, side: int, random: Random) -> None:
    """The person has the stones of `side`."""
    print(f"You are {STONES[side]}. Five in a row wins. Type a point such as H8, undo or quit.")
    position: Position | None = position_after()
    while position is not None:
        if position.side != side and not position.is_over:
            point = random.choice(opponent(position))
            print(f"\n{STONES[position.side]} plays {name_of(point)}.")
            if isinstance(opponent, TreePlayer):
                print(opponent.reason(position, point))
            position = position.after(point)
        print(f"\n{position}")
        if position.is_over:
            winner = "You lose" if position.side == side else "You win"
            print(f"{winner if position.is_won else 'A draw'}. Type undo, or press Enter to leave.")
        position = _persons_turn(position, side)


def _persons_turn(position: Position, side: int) -> Position | None:
    """The position after a legal move or an undo; None to quit."""
    while True:
        try:
            # A Chinese keyboard may give full-width letters and digits.
            text = normalize("NFKC", input(f"{STONES[side]}> ")).strip().lower()
            if text in ("undo", "u"):
                return _undone(position, side)
            if text in ("quit", "q", "exit") or position.is_over:
                return None
            point = point_named(text)
            if point not in position.moves:
                return position.after(point)
            print(f"{name_of(point)} is taken. Choose an empty point.")
        except ValueError as error:
            print(error)
        except EOFError:
            print()
            return None


def _undone(position: Position, side: int) -> Position:
    """Before the person's last move, and any reply to it."""
    own_turns = range(side, len(position.moves), 2)
    if not own_turns:
        raise ValueError("There is nothing to undo.")
    return position_after(position.moves[: own_turns[-1]])
