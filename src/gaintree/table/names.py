"""Column names: cleaning them, finding them, and telling those of identifiers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any

from gaintree.errors import GaintreeError, did_you_mean
from gaintree.language import _
from gaintree.options.parsing import WIDE_COMMAS
from gaintree.table.messages import check_width, listed, option, quoted

_IDENTIFIER = (
    r"(^| )(id|uid|uuid|guid|qq|ssn|rownames|rowid)( |$)"
    r"|(^| )(phone|mobile|tel|telephone)( (num|number|\d+))?$"
    r"|^(index|idx|row|no|nr|key|serial|account|unnamed \d+|level 0|index level \d+)$"
    r"|^(s[lr]? ?no|[rt]id|obs|instance|example|样本|样例|实例)$"
    r"|(^| )(row|serial|account|order|customer|student|employee|record|case|invoice|ticket|card"
    r"|loan|policy|claim|contract|application|member|patient|booking|reference|ref)"
    r" ?(no|nr|num|number|ref)$| (no|nr)$"
    r"|^(user|cust|customer|client|order|student|employee|member|patient|passenger|record|item"
    r"|product|account|sample|subject|person|case|session|transaction|loan)id$"
    r"|编号|序号|账号|帐号|学号|工号|卡号|单号|考号|行号|流水号|号码|手机号|身份证|编码"
    r"|(手机|电话)$|編號|序號|帳號|學號|手機$"
)
_MOST_PIECES = 199
"""Of one name, counting its commas."""


def clean_text(text: str) -> str:
    """Without spaces around it, and in one Unicode form."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text).strip().strip("\ufeff\u200b\u200e\u200f").strip()


def plain_form(text: str) -> str:
    """Clean text in which full-width and other look-alike characters are the ordinary ones."""
    return text.strip() if text.isascii() else clean_text(unicodedata.normalize("NFKC", text))


@lru_cache(maxsize=8)
def made_up_names(n_columns: int) -> tuple[str, ...]:
    check_width(n_columns)
    return tuple(f"x{index}" for index in range(n_columns))


def header_names(
    cells: Sequence[object], numbers_duplicates: bool = False
) -> tuple[tuple[str, ...], frozenset[str]]:
    """The names in a header, and those among them that were made up for its empty cells."""
    check_width(len(cells))
    names = ["" if cell is None else clean_text(str(cell)) for cell in cells]
    taken, blank = set(names), set()
    if "" in taken:
        for index in [index for index, name in enumerate(names) if not name]:
            name = f"x{index}"
            while name in taken:
                name += "_"
            names[index] = name
            blank.add(name)
    if numbers_duplicates:
        seen: Counter[str] = Counter()
        for index, name in enumerate(names):
            seen[name] += 1
            if seen[name] > 1:
                names[index] = f"{name}_{seen[name]}"
                while names[index] in taken:
                    names[index] += "_"
    if len(set(names)) < len(names):
        twice = next(name for name, count in Counter(names).items() if count > 1)
        places = [index + 1 for index, name in enumerate(names) if name == twice]
        raise GaintreeError(
            _(
                "Duplicate name: columns {places} are each called {name}. Rename them, or for a "
                "file pass {duplicate_names}, or header=False (--header none) if its first row is "
                "data."
            ).format(
                places=listed(places),
                name=quoted(twice),
                duplicate_names=option("duplicate_names", "number"),
            )
        )
    return tuple(names), frozenset(blank)


class Finder:
    """Finds columns by name, whatever spaces or Unicode form the name comes in."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._exact = dict(zip(names, range(len(names)), strict=True))
        self._plain: dict[str, int] | None = None

    def get(self, name: object) -> int | None:
        index = self._exact.get(str(name))
        if index is not None:
            return index
        if self._plain is None:
            self._plain = {plain_form(known): index for known, index in self._exact.items()}
        return self._plain.get(plain_form(str(name)))

    def apart(self, given: Iterable[Any]) -> Iterator[Any]:
        """The names in lists that are written with wide commas, which a name may hold too."""
        for text in given:
            if not isinstance(text, str):
                yield text
                continue
            pieces = re.split(f"([{WIDE_COMMAS}])", text)
            while pieces:
                ends = range(min(len(pieces), _MOST_PIECES), 0, -2)
                end = next((n for n in ends if self.get("".join(pieces[:n])) is not None), 1)
                if (name := "".join(pieces[:end])) or not text:
                    yield name
                del pieces[: end + 1]

    def find(self, name: object, purpose: str) -> int:
        """A whole number that is no column's name is a position. A shell leaves curly quotes on."""
        index = self.get(name)
        if index is None and isinstance(name, str) and name[:1] + name[-1:] in ("“”", "‘’"):
            index = self.get(name[1:-1])
        if index is not None:
            return index
        if isinstance(name, Integral) and not isinstance(name, bool):
            position = int(name)
            if -len(self.names) <= position < len(self.names):
                return position % len(self.names)
        raise GaintreeError(
            _("There is no column {name} for `{purpose}`.{hint} The columns are {names}.").format(
                name=quoted(name),
                purpose=purpose,
                hint=did_you_mean(name, self.names),
                names=listed(self.names, 12),
            )
        )


def words_of(name: str) -> str:
    """A name as lower-case words with single spaces: "PatientID_2" gives "patient id 2"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain_form(name))
    return " ".join(re.findall(r"[a-z]+|\d+|[^\W\da-z_]+", words.lower()))


def names_an_identifier(name: str) -> bool:
    return name.endswith("#") or re.search(_IDENTIFIER, words_of(name)) is not None
