"""Wording in the language of the call in progress, through gettext.

Messages are written in English where they are used, as `_("Node {node}").format(node=3)`. Every
other language is one catalogue, `locale/<lang>.po`, which is read when it is first needed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

ENGLISH = "en"
CATALOGUES = Path(__file__).with_name("locale")

_language: ContextVar[str] = ContextVar("language", default=ENGLISH)


def languages() -> tuple[str, ...]:
    """The values that `lang` takes."""
    return (ENGLISH, *sorted(path.stem for path in CATALOGUES.glob("*.po")))


def current_language() -> str:
    return _language.get()


@contextmanager
def speaking(lang: str) -> Iterator[None]:
    """Word everything inside in one of `languages()`.

    Never yield from inside, since the language would reach the generator's caller. A result that
    is worded later keeps its language and enters this again, and so does a job on another thread.
    """
    token = _language.set(lang)
    try:
        yield
    finally:
        _language.reset(token)


@cache
def _translations(lang: str) -> NullTranslations:
    if lang == ENGLISH:
        return NullTranslations()
    import polib

    return GNUTranslations(BytesIO(polib.pofile(str(CATALOGUES / f"{lang}.po")).to_binary()))


def language_tag() -> str:
    """The current language as HTML names it, such as "zh-Hans", from its catalogue's header."""
    lang = current_language()
    return _translations(lang).info().get("language", lang).replace("_", "-")


def _(message: str) -> str:
    return _translations(current_language()).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _translations(current_language()).ngettext(singular, plural, count)


def pgettext(context: str, message: str) -> str:
    """For English that is translated differently in different places."""
    return _translations(current_language()).pgettext(context, message)


def npgettext(context: str, singular: str, plural: str, count: int) -> str:
    return _translations(current_language()).npgettext(context, singular, plural, count)


def N_(message: str) -> str:
    """Mark a message for the catalogues, and leave it in English until it is given to `_`."""
    return message


def in_other_languages(message: str) -> list[str]:
    return [_translations(lang).gettext(message) for lang in languages() if lang != ENGLISH]
