"""Wording in the language of the call in progress, in gettext's manner.

Messages are written in English where they are used, as `_("Node {node}").format(node=3)`. Every
other language is one catalogue, `locale/<lang>.po`, which is read when it is first needed.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from unicodedata import normalize

if TYPE_CHECKING:
    from gaintree.catalogue import Catalogue

Result = TypeVar("Result")

ENGLISH = "en"
CATALOGUES = Path(__file__).with_name("locale")
VARIABLES = ("GAINTREE_LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
"""The first that is set names the language."""

_of_call: ContextVar[str | None] = ContextVar("language", default=None)
_of_process: str | None = None


def languages() -> tuple[str, ...]:
    """The values that `lang` takes."""
    return (ENGLISH, *sorted(path.stem for path in CATALOGUES.glob("*.po")))


def language_named(name: str) -> str | None:
    """The one of `languages()` that serves a locale, such as "zh_TW.UTF-8" or "zh-Hans"."""
    code = (
        normalize("NFKC", name)
        .strip()
        .lower()
        .translate(str.maketrans("-.@", "___"))
        .partition("_")[0]
    )
    return code if code == ENGLISH or code in languages() else None


def current_language() -> str:
    return _of_call.get() or _of_process or _of_system()


def _of_system() -> str:
    return _first_known(next(filter(None, map(os.environ.get, VARIABLES)), ""))


@cache
def _first_known(locales: str) -> str:
    if not locales and sys.platform == "win32":
        import ctypes
        import locale

        locales = locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")
    return next(filter(None, map(language_named, locales.split(":"))), ENGLISH)


def speak_by_default(lang: str | None) -> None:
    """For every thread, where a call names no language. None leaves it to the system again."""
    global _of_process
    _of_process = lang


@contextmanager
def speaking(lang: str) -> Iterator[None]:
    """Word everything inside in one of `languages()`.

    Never yield from inside, since the language would reach the generator's caller. A result that
    was given a language keeps it, and enters this again when it is worded.
    """
    token = _of_call.set(lang)
    try:
        yield
    finally:
        _of_call.reset(token)


@contextmanager
def language_held() -> Iterator[None]:
    """For a long text, since asking the system at every phrase would take half of the time."""
    with speaking(current_language()):
        yield


def once_per_language(word: Callable[..., Result]) -> Callable[..., Result]:
    """Remember the words that a function makes, for each language and set of arguments."""
    remembered = cache(lambda _lang, *arguments: word(*arguments))
    return lambda *arguments: remembered(current_language(), *arguments)


def in_this_language(work: Callable[..., Result]) -> Callable[..., Result]:
    """A job that keeps the current language on another thread or machine."""
    return partial(_run_speaking, current_language(), work)


def _run_speaking(lang: str, work: Callable[..., Result], *arguments: Any) -> Result:
    with speaking(lang):
        return work(*arguments)


@cache
def _catalogue(lang: str) -> "Catalogue":
    from gaintree.catalogue import Catalogue

    return Catalogue(CATALOGUES / f"{lang}.po")


def language_tag() -> str:
    """The current language as HTML names it, such as "zh-Hans", from its catalogue's header."""
    lang = current_language()
    return lang if lang == ENGLISH else _catalogue(lang).header("Language").replace("_", "-")


def _translated(lang: str, context: str, message: str) -> str:
    forms = message and lang != ENGLISH and _catalogue(lang).forms(context, message)
    return forms[0] if forms else message


def _(message: str) -> str:
    return _translated(current_language(), "", message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _counted("", singular, plural, count)


def pgettext(context: str, message: str) -> str:
    """For English that is translated differently in different places."""
    return _translated(current_language(), context, message)


def npgettext(context: str, singular: str, plural: str, count: int) -> str:
    return _counted(context, singular, plural, count)


def _counted(context: str, singular: str, plural: str, count: int) -> str:
    lang = current_language()
    if lang != ENGLISH and (forms := _catalogue(lang).forms(context, singular)):
        return forms[_catalogue(lang).form_for(count)]
    return singular if count == 1 else plural


def N_(message: str) -> str:
    """Mark a message for the catalogues, and leave it in English until it is given to `_`."""
    return message


def in_other_languages(message: str) -> list[str]:
    return [_translated(lang, "", message) for lang in languages()[1:]]


class Phrase(str):
    """English, for records and files, that `worded` can put in the current language later."""

    words: Callable[[], str]

    def __new__(cls, words: Callable[[], str]) -> "Phrase":
        with speaking(ENGLISH):
            phrase = super().__new__(cls, words())
        phrase.words = words
        return phrase

    def __reduce__(self) -> tuple[Any, ...]:
        return Phrase, (self.words,)

    def __deepcopy__(self, memo: object) -> str:
        """A copy of a record is plain data, and leaves behind the model that it was worded from."""
        return str(self)


def worded(text: str) -> str:
    """A `Phrase` in the current language; any other text as it is."""
    return text.words() if isinstance(text, Phrase) and current_language() != ENGLISH else text


def values_in(sentence: str, message: str) -> dict[str, str] | None:
    """What stands in each of a message's placeholders, or None if the sentence is not of it."""
    pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>.*)", re.escape(message))
    found = re.fullmatch(pattern, sentence, re.DOTALL)
    return found.groupdict() if found else None


def translated_among(sentence: str, messages: Iterable[str]) -> str:
    """Another library's English in the current language, if it is of one of these messages."""
    for message in sorted(messages, key=len, reverse=True):
        if (values := values_in(sentence, message)) is not None:
            return _(message).format_map(values)
    return sentence


def _joined(words: Iterable[str], last_pair: str) -> str:
    """For example "a, b or c", if `last_pair` is "{first} or {last}"."""
    *others, last = words
    first = pgettext("between names", ", ").join(others)
    return last_pair.format(first=first, last=last) if others else last


def either(words: Iterable[str]) -> str:
    return _joined(words, pgettext("names", "{first} or {last}"))


def both(words: Iterable[str]) -> str:
    return _joined(words, pgettext("names", "{first} and {last}"))
