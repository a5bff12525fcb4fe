"""Reads printed rules as a person would, knowing nothing of the model."""

import re

from gaintree.model.formatting import category_text

_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_LINE = re.compile(r"\d+\. (otherwise,? )?(?:if (.*) then |always )?\S+ = (.*?)  \[.*\]")


def parse(text):
    """Each rule as (a test of a dict, its answer's text)."""
    rules = []
    for line in filter(re.compile(r"\d+\. ").match, text.splitlines()):
        literals = []

        def hide(match, literals=literals):
            literals.append(re.sub(r"\\(.)", r"\1", match[0][1:-1]))
            return f"\0{len(literals) - 1}"

        def word(token, literals=literals):
            return literals[int(token[1:])] if token.startswith("\0") else token

        _, premise, answer = _LINE.fullmatch(_QUOTED.sub(hide, line)).groups()
        parts = premise.split(" and ") if premise else []
        assert len(parts) == 1 or all(p[0] == "(" for p in parts if " or " in p), line
        tests = [_either(part[1:-1] if part[0] == "(" else part, word) for part in parts]
        assert len({name for name, _ in tests}) == len(tests), f"not merged: {line}"
        rules.append(
            (
                lambda row, seen, tests=tests: all(t(row[n], seen[n]) for n, t in tests),
                word(answer),
            )
        )
    return rules


def _either(text, word):
    first, *others = text.split(" or ")
    name, test = _test(first, word)
    tests = [test]
    for other in others:
        tests.append(_test(f"x is {other}" if other in ("missing", "unseen") else other, word)[1])
    return name, lambda value, seen: any(test(value, seen) for test in tests)


def _test(text, word):
    if match := re.fullmatch(r"(\S+) is (missing|not missing|unseen|anything)", text):
        return word(match[1]), {
            "missing": lambda v, _: v is None,
            "not missing": lambda v, _: v is not None,
            "unseen": lambda v, seen: v is not None and v not in seen,
            "anything": lambda v, _: True,
        }[match[2]]
    if match := re.fullmatch(r"(\S+) (=|!=|in|not in) \{?(.*?)\}?", text):
        levels, passes = set(map(word, match[3].split(", "))), match[2] in ("=", "in")
        return word(match[1]), lambda v, _: v is not None and (category_text(v) in levels) == passes
    tokens = text.split(" ")
    name = tokens[0 if len(tokens) == 3 else 2]
    compare = {"<": float.__lt__, "<=": float.__le__, ">": float.__gt__, ">=": float.__ge__}

    def holds(value, _):
        if value is None:
            return False
        numbers = [float(value if token == name else token) for token in tokens[::2]]
        return all(compare[op](*numbers[i : i + 2]) for i, op in enumerate(tokens[1::2]))

    return word(name), holds
