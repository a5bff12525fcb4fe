"""One language's messages, from its `.po` file.

A general `.po` parser would add a fifth to the start on a small table. This reads only the layout
that `make catalogues` writes, and the tests compare it with Babel's reading.
"""

import json
import re
from collections.abc import Callable
from functools import cached_property
from gettext import c2py
from pathlib import Path

_ENTRY = re.compile(
    r'\n(?:msgctxt (".*")\n)?msgid (".*")\n(?:msgid_plural (".*")\n)?(msgstr.*(?:\nmsgstr.*)*)'
)
_FORM = re.compile(r'(?m)^msgstr\S* (".+")')


class Catalogue:
    def __init__(self, path: Path) -> None:
        unwrapped = "\n" + path.read_text(encoding="utf-8").replace('"\n"', "")
        self._entries = {
            (_text(context), _text(message)): (plural, forms)
            for context, message, plural, forms in _ENTRY.findall(unwrapped)
        }
        self._forms: dict[tuple[str, str], list[str]] = {}

    def forms(self, context: str, message: str) -> list[str]:
        """A message's translation in each plural form; none if it is not translated."""
        key = context, message
        if key not in self._forms and key in self._entries:
            self._forms[key] = list(map(_text, _FORM.findall(self._entries[key][1])))
        return self._forms.get(key, [])

    def header(self, name: str) -> str:
        found = re.search(f"(?m)^{name}: (.*)", self.forms("", "")[0])
        return found[1] if found else ""

    @cached_property
    def form_for(self) -> Callable[[int], int]:
        """From a count to its plural form."""
        return c2py(self.header("Plural-Forms").partition("plural=")[2].strip("; "))


def _text(quoted: str) -> str:
    return json.loads(quoted) if "\\" in quoted else quoted[1:-1]
