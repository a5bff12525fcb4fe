"""Colours for classes and for predicted numbers, safe for colour-blind readers."""

from collections.abc import Collection

import numpy as np

# Okabe and Ito's palette, with Paul Tol's indigo in place of black.
CLASS_COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#332288",
    "#f0e442",
)
GREYS = ("#98a1ab", "#c3c9d0")
INK, MUTED, LINE, TRACK, WHITE = "#1c2530", "#55606d", "#c5ccd4", "#e3e7eb", "#ffffff"
POSITIVE = CLASS_COLOURS[5]
_LOW, _HIGH = "#9fd0ee", "#08457e"
_LEAST_RATE, _MOST_RATE = "#fdf1e4", "#f08c45"


def class_colours(weights: np.ndarray, answered: Collection[int]) -> dict[int, str]:
    """Colours by class code. Beyond eight, no palette stays distinct, so the rest get none.

    Classes that the model answers come first, then the heavier.
    """
    codes = list(range(len(weights)))
    if len(codes) > len(CLASS_COLOURS):
        codes.sort(key=lambda code: (code not in answered, -weights[code]))
    return dict(zip(sorted(codes[: len(CLASS_COLOURS)]), CLASS_COLOURS, strict=False))


def blend(start: str, end: str, share: float) -> str:
    pairs = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def scale_colour(place: float) -> str:
    """One hue from light to dark, for a place between 0 and 1."""
    return blend(_LOW, _HIGH, place)


def rate_colour(place: float) -> str:
    """A ground for a place on the scale of rates. Dark text is legible on all of it."""
    return blend(_LEAST_RATE, _MOST_RATE, place)


def tint(colour: str) -> str:
    """A ground on which dark text stays legible."""
    return blend(WHITE, colour, 0.13)
