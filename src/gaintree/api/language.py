"""Choosing the language."""

from gaintree.language import speak_by_default
from gaintree.options.checks import language


def set_language(lang: str | None) -> None:
    """Set the language of messages, printed results and pictures, in every thread.

    JSON, `to_dict`, CSV headers, code and saved models are the same in every language.

    Parameters
    ----------
    lang : {"en", "zh"} or None
        The language, or a locale such as "zh_CN". None restores the default, which is the
        environment variable `GAINTREE_LANG`, or else the system's locale.

    Examples
    --------
    >>> import gaintree as gt
    >>> set_language("zh")
    >>> "信息增益" in str(gt.steps(gt.example("weather")))
    True
    >>> set_language(None)
    """
    speak_by_default(None if lang is None else language("lang", lang))
