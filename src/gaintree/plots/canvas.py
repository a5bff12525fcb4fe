"""What every plot needs: Axes, a legend, and text that is drawn just as it was written.

Fonts are set on each piece of text, so the user's rcParams are never changed.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.text import Text
from rich.cells import cell_len, set_cell_size

from gaintree.errors import GaintreeError, notify
from gaintree.language import _

# These are tried first, since a Japanese or Korean font gives Chinese characters other shapes.
_CHINESE_FONTS = (
    "PingFang SC",
    "Microsoft YaHei",
    "Noto Sans CJK SC",
    "Source Han Sans SC",
    "Hiragino Sans GB",
    "WenQuanYi Micro Hei",
    "SimHei",
)
_LONGEST_LABEL = 32


def axes_for(ax: Any, width: float, height: float) -> Axes:
    """The user's Axes or, for None, those of a new figure of this size in inches."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    if not isinstance(ax, Axes):
        message = _("ax must be one matplotlib Axes; got {kind}.")
        raise GaintreeError(message.format(kind=type(ax).__name__))
    return ax


def shortened(label: str) -> str:
    """A label for a tick or a legend, cut short if it would leave no room for the plot."""
    if cell_len(label) <= _LONGEST_LABEL:
        return label
    return set_cell_size(label, _LONGEST_LABEL - 1).rstrip() + "…"


def add_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str], **look: Any) -> list[Text]:
    """Add a legend, and return its texts."""
    # The labels are set afterwards, since matplotlib may drop one that begins with an underscore.
    legend = ax.legend(handles, ["-"] * len(handles), frameon=False, **look)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(shortened(label))
    return [legend.get_title(), *legend.get_texts()]


def make_legible(texts: Sequence[Text], preferred: Iterable[str] = ()) -> None:
    """Give the texts fonts that have all their characters, and keep `$` from meaning mathematics.

    Those of the `preferred` font families that are installed come before the user's own.
    """
    installed = set(font_manager.fontManager.get_font_names())
    families = [*(name for name in preferred if name in installed), *rcParams["font.family"]]
    lacking = {each for text in texts for each in text.get_text() if not each.isspace()}
    for family in families:
        lacking -= _characters_in(family, lacking)
    fallbacks = _installed_families()
    while lacking and (fallback := next(fallbacks, None)):
        if found := _characters_in(fallback, lacking):
            families.append(fallback)
            lacking -= found
    if lacking:
        character = min(lacking)
        notify(
            _(
                "No installed font has {character!r} (U+{code:04X}), so the plot shows boxes. "
                "Install one that does, from https://fonts.google.com/noto or, on Debian and "
                "Ubuntu, with `apt install fonts-noto-core fonts-noto-cjk`."
            ).format(character=character, code=ord(character))
        )
    for text in texts:
        text.set(fontfamily=families, parse_math=False, usetex=False)


def _characters_in(family: str, characters: set[str]) -> set[str]:
    """Those of the characters that a font family can draw; none if it cannot be opened."""
    try:
        properties = font_manager.FontProperties(family=[family])
        font = font_manager.get_font(font_manager.findfont(properties, fallback_to_default=False))
    except (ValueError, OSError, RuntimeError):
        return set()
    return {each for each in characters if font.get_char_index(ord(each))}


def _installed_families() -> Iterator[str]:
    """The font families that matplotlib knows, and then those that it has overlooked.

    It lists the machine's fonts only once, so it does not know a font that was installed later.
    """
    manager = font_manager.fontManager
    known = set(manager.get_font_names())
    yield from _best_first(known)
    for path in sorted(set(font_manager.findSystemFonts()) - {f.fname for f in manager.ttflist}):
        with suppress(ValueError, OSError, RuntimeError):  # such as a font of coloured bitmaps
            manager.addfont(path)
    yield from _best_first(set(manager.get_font_names()) - known)


def _best_first(families: set[str]) -> list[str]:
    # A "last resort" font claims every character, and draws a box for each.
    real = [name for name in families if "lastresort" not in name.lower().replace(" ", "")]
    return sorted(real, key=lambda name: (name not in _CHINESE_FONTS, "Sans" not in name, name))
