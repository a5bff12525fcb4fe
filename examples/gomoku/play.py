"""A game in the terminal."""

from random import Random
from unicodedata import normalize

from examples.gomoku.board import STONES, Position, after_typed, name_of, names_of, position_after
from examples.gomoku.game_tree import GameTree
from examples.gomoku.players import Player, TreePlayer
from examples.gomoku.reasons import reasons
from examples.gomoku.search import Search
from gaintree.errors import GaintreeError
from gaintree.language import _, pgettext


def play(opponent: Player, side: int, random: Random) -> None:
    """The person has the stones of `side`."""
    greeting = _("You are {side}. Five in a row wins.")
    print(greeting.format(side=STONES[side]), _instructions(), sep="\n")
    position: Position | None = position_after()
    while position is not None:
        if position.side != side and not position.is_over:
            point = random.choice(opponent(position))
            position = position.after(point)
            print(
                "\n"
                + _("{side} plays {point}.").format(side=STONES[1 - side], point=name_of(point))
            )
            if isinstance(opponent, TreePlayer):
                print(_why(opponent, position, side))
        print(f"\n{position}")
        if position.is_over:
            phrase = _("{result} Type undo, or press Enter to leave.")
            print(phrase.format(result=_result(position, side)))
        position = _persons_turn(opponent, position, side)


def _instructions() -> str:
    return _(
        "Type a point such as H8, or one of these:\n"
        "  hint     suggest a move\n"
        "  analyse  show the game tree for your move\n"
        "  why      explain the computer's last move\n"
        "  undo     take back your last move\n"
        "  quit     leave the game"
    )


def _result(position: Position, side: int) -> str:
    if not position.is_won:
        return _("A draw.")
    is_lost = position.side == side
    phrase = _("You lose: the computer has {stones}.") if is_lost else _("You win with {stones}.")
    return phrase.format(stones=names_of(position.winning_stones()))


def _persons_turn(opponent: Player, position: Position, side: int) -> Position | None:
    """Answer questions until a legal move or an undo, and return the new position. None quits."""
    while True:
        try:
            typed = input(f"{STONES[side]}> ").strip()
            # A Chinese keyboard may give full-width letters.
            word = normalize("NFKC", typed).lower()
            if word in ("undo", "u", pgettext("gomoku", "undo")):
                return _undone(position, side)
            if word in ("quit", "q", "exit", pgettext("gomoku", "quit")):
                return None
            if word in ("hint", "h", pgettext("gomoku", "hint")):
                print(GameTree(position, Search()).hint())
            elif word in ("analyse", "analyze", "a", pgettext("gomoku", "analyse")):
                print(_game_tree(position))
            elif word in ("why", "w", pgettext("gomoku", "why")):
                print(_why(opponent, position, side))
            elif position.is_over and not word:
                return None
            elif word in ("", "help", "?", pgettext("gomoku", "help")):
                print(_instructions())
            else:
                return after_typed(position, typed)
        except GaintreeError as error:
            print(error)
        except EOFError:
            print()
            return None


def _game_tree(position: Position, played: int | None = None) -> str:
    """The game tree as text, and the command that draws it."""
    words = ["python -m examples.gomoku analyse", *map(name_of, position.moves), "-o game-tree.svg"]
    advice = _("For a picture: {command}").format(command=" ".join(words))
    return f"{GameTree(position, Search(), played)}\n{advice}"


def _why(opponent: Player, position: Position, side: int) -> str:
    """What led the computer to its last move: the learned tree's rule, or the search's values."""
    its_turns = range(1 - side, len(position.moves), 2)
    if not its_turns:
        raise GaintreeError(_("The computer has not moved yet."))
    before, point = position_after(position.moves[: its_turns[-1]]), position.moves[its_turns[-1]]
    if isinstance(opponent, TreePlayer):
        return "\n".join(reasons(opponent, before, point))
    return _game_tree(before, point)


def _undone(position: Position, side: int) -> Position:
    """Before the person's last move, and any reply to it."""
    own_turns = range(side, len(position.moves), 2)
    if not own_turns:
        raise GaintreeError(pgettext("gomoku", "There is nothing to undo."))
    return position_after(position.moves[: own_turns[-1]])
