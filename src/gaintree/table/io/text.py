"""From bytes to text."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from itertools import islice

from gaintree.errors import GaintreeError, notify
from gaintree.language import _
from gaintree.table.io.grid_options import GridOptions
from gaintree.table.messages import quoted

_UNICODE = ["utf-8", "utf-8-sig", "utf-16"]
_LEGACY = ["gb18030", "big5hkscs", "cp932", "cp949", "cp1250", "cp1251", "cp1252"]
_ODDS: dict[str | None, float] = {"Windows-1250": 0.6}
"""It often ties with the commoner Windows-1252, and would turn £ into Ł."""
_TELLING_LINES = 5000
_EXAMPLE = "encoding='cp1252' (--encoding cp1252)"


def encoding_of(lines: Iterable[bytes], name: str, options: GridOptions) -> str | None:
    """None for ASCII. Only the other distinct cells are shown to chardet: the rest misleads it."""
    telling = islice((line for line in lines if not line.isascii()), _TELLING_LINES)
    cells = dict.fromkeys(re.split(rb'[,;\t\r\n"]', b"\n".join(telling)))
    if not (sample := b"\n".join(cell for cell in cells if not cell.isascii())):
        return None
    import chardet

    # A few new rows say little, but a model knows the words that they should hold.
    words = {word for text in options.known for word in text.split() if not word.isascii()}
    likely = [e for e in _LEGACY if words and words & set(sample.decode(e, "replace").split())]
    legacy = likely or _LEGACY
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=_UNICODE + legacy,
        no_match_encoding=legacy[0],
    )
    best = max(guesses, key=lambda each: each["confidence"] * _ODDS.get(each["encoding"], 1))
    encoding = best["encoding"]
    if encoding is None:
        raise GaintreeError(
            _(
                "{name!r} is not a table in a known format. If it is text, pass its encoding, such "
                "as {example}."
            ).format(name=name, example=_EXAMPLE)
        )
    if not encoding.lower().startswith("utf"):
        notify(
            _(
                "Read {name!r} as {encoding}. If its text looks wrong, pass its encoding, such as "
                "{example}."
            ).format(name=name, encoding=encoding, example=_EXAMPLE)
        )
    return str(encoding)


def as_utf8(content: bytes, name: str, encoding: str | None, first_line: int = 1) -> bytes:
    """The text in UTF-8, without a byte order mark, and with line ends that Polars knows."""
    try:
        if encoding is not None:
            text = content.decode(encoding)
            content = (content if encoding == "utf-8" else text.encode()).removeprefix(BOM_UTF8)
    except (LookupError, TypeError) as error:
        raise GaintreeError(
            _(
                "There is no encoding {encoding}. Pass the file's encoding, such as {example}."
            ).format(encoding=quoted(encoding), example=_EXAMPLE)
        ) from error
    except ValueError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + first_line
        raise GaintreeError(
            _(
                "Line {line} of {name!r} is not {encoding} text. Pass the file's encoding, such "
                "as {example}."
            ).format(line=line, name=name, encoding=encoding, example=_EXAMPLE)
        ) from error
    if (nul := content.find(b"\0")) >= 0:
        line = content.count(b"\n", 0, nul) + first_line
        raise GaintreeError(
            _(
                "Line {line} of {name!r} contains a NUL character, which should not occur in "
                "text. Remove it or, if the file is UTF-16, pass encoding='utf-16' (--encoding "
                "utf-16)."
            ).format(line=line, name=name)
        )
    if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content.removesuffix(b"\x1a")
