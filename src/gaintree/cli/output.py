"""Printing results."""

import json
import sys
from collections.abc import Iterator
from typing import Any


def print_json(value: Any) -> None:
    """One line of JSON, with any character that could drive a terminal escaped."""
    try:
        text = json.dumps(value, ensure_ascii=False)
    except RecursionError:
        text = "".join(_deep_json(value))
    if not text.isprintable():
        text = "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)
    print(text)


def _deep_json(value: Any) -> Iterator[str]:
    """The same text without recursion, for a tree that is hundreds deep."""
    todo: list[tuple[str, Any]] = [("", value)]
    closing = object()
    while todo:
        prefix, item = todo.pop()
        yield prefix
        if isinstance(item, dict | list):
            is_dict = isinstance(item, dict)
            keys = [json.dumps(k, ensure_ascii=False) + ": " for k in item] if is_dict else None
            members = enumerate(item.values() if isinstance(item, dict) else item)
            parts = [((", " if i else "") + (keys[i] if keys else ""), v) for i, v in members]
            todo += [("}" if is_dict else "]", closing), *reversed(parts)]
            yield "{" if is_dict else "["
        elif item is not closing:
            yield json.dumps(item, ensure_ascii=False)


def tell(message: str) -> None:
    """A remark that is no part of the result."""
    sys.stdout.flush()
    print(message, file=sys.stderr)
