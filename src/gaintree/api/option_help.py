"""The options in words, for docstrings, the command line and the manual."""

import inspect
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, get_args

from gaintree.language import ENGLISH, Phrase, _, both, either, speaking, worded
from gaintree.learn.settings import criteria_for, defaults_for
from gaintree.model.formatting import join_sentences
from gaintree.model.learners import LEARNERS, Learner
from gaintree.options.description import Option, described
from gaintree.options.exports import FORMATS
from gaintree.options.reading import LARGE_OPTIONS, TABLE_OPTIONS, Task
from gaintree.options.topics import TOPICS

Documented = TypeVar("Documented", bound=Callable[..., Any])


def _options_of(owners: Mapping[str, type]) -> dict[str, Option]:
    """The options of some learners or formats, with `only_for` set unless all of them take it."""
    merged = {name: each for group in owners.values() for name, each in described(group).items()}
    for name, option in merged.items():
        takers = tuple(owner for owner, group in owners.items() if name in described(group))
        if len(takers) < len(owners):
            merged[name] = replace(option, only_for=takers)
    return merged


def export_options() -> dict[str, Option]:
    return _options_of({name: format.options for name, format in FORMATS.items()})


def learner_options(learners: Iterable[Learner] = LEARNERS.values()) -> dict[str, Option]:
    """The options of these learners, with each learner's own defaults and criteria in the help."""
    learners = list(learners)
    options = _options_of({learner.name: learner.options for learner in learners})
    defaults = {learner.name: defaults_for(learner, "classification") for learner in learners}
    for name, option in options.items():
        takers = [learner for learner in learners if name in described(learner.options)]
        values = {learner.name: defaults[learner.name][name] for learner in takers}
        if name == "criterion":
            help = Phrase(partial(_with_criteria, option.help, takers))
            options[name] = replace(option, help=help, only_for=())
        elif own := [f"{who}: {own}" for who, own in values.items() if own != option.default]:
            shared = [] if option.default is None else [str(option.default)]
            options[name] = replace(option, default_text="; ".join(shared + own))
    return options


def criteria_of(learner: Learner, tasks: Iterable[str] = get_args(Task)) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for task in tasks for name in criteria_for(learner, task)))


def _with_criteria(help: str, learners: list[Learner]) -> str:
    sentence = _("For {learner}: {choices}.")
    lists = (sentence.format(learner=e.name, choices=either(criteria_of(e))) for e in learners)
    return join_sentences([_(help), *lists])


def fit_options() -> dict[str, Option]:
    """The options of `fit`, in the order of their topics."""
    options = learner_options() | TABLE_OPTIONS | LARGE_OPTIONS
    return {name: options[name] for names in TOPICS.values() for name in names} | options


def purpose_of(option: Option, *more: str | None) -> str:
    """Its help, any `more` messages, and which learners or formats take it."""
    sentences = [_(worded(text)) for text in (option.help, *more) if text]
    if option.only_for:
        sentences.append(_("Only for {takers}.").format(takers=both(option.only_for)))
    return join_sentences(sentences)


def values_of(option: Option) -> tuple[str, ...]:
    """The forms that its value may take in Python."""
    return option.values or tuple(map(json.dumps, option.choices)) or (option.plain_type.__name__,)


def default_of(option: Option) -> str:
    """Its default, in English words or as it is written in Python."""
    return option.default_text or repr(option.default).replace("'", '"')


def documenting(
    options: Mapping[str, Option], heading: str = "Other Parameters"
) -> Callable[[Documented], Documented]:
    """A decorator that adds a NumPy-style section, which defines `options`, to a docstring."""

    def decorate(documented: Documented) -> Documented:
        if documented.__doc__:  # `python -OO` removes docstrings
            with speaking(ENGLISH):
                entries = [_entry(name, option) for name, option in options.items()]
            section = "\n".join([heading, "-" * len(heading), *entries])
            text = inspect.cleandoc(documented.__doc__)
            start, *rest = re.split(r"\n\n(?=Attributes\n|Examples\n)", text)
            documented.__doc__ = "\n\n".join([start, section, *rest])
        return documented

    return decorate


def _entry(name: str, option: Option) -> str:
    purpose = textwrap.wrap(purpose_of(option), 84, break_on_hyphens=False)
    default = _("Default: {default}").format(default=default_of(option))
    return "\n    ".join([f"{name} : {either(values_of(option))}", *purpose, default])
