"""PMML's elements as text. A large tree has a million, so none is built as an object."""

import re
import sys

from gaintree.errors import GaintreeError
from gaintree.language import _

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
LARGEST = sys.float_info.max
# A parser turns line breaks and tabs in an attribute into spaces, unless they are coded.
_CODES = {ord(c): f"&#{ord(c)};" for c in "\t\n\r\x85\u2028\u2029"}
_CODES |= {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", ord('"'): "&quot;"}


def escaped(text: str) -> str:
    if found := NOT_XML.search(text):
        raise GaintreeError(
            _(
                "PMML is XML, which cannot contain the character U+{code:04X} in {text!r}. Rename "
                "that column or class, and fit again."
            ).format(code=ord(found[0]), text=text)
        )
    return text.translate(_CODES)


def number(value: float) -> str:
    """Evaluators spell infinity differently, so the largest double stands for it."""
    return repr(min(max(float(value), -LARGEST), LARGEST))


def element(tag: str, *children: str, **attributes: str) -> str:
    start = tag + "".join(f' {name}="{escaped(text)}"' for name, text in attributes.items())
    return f"<{start}>{''.join(children)}</{tag}>" if children else f"<{start}/>"


def apply(function: str, *arguments: str) -> str:
    return f'<Apply function="{function}">{"".join(arguments)}</Apply>'


def ref(name: str) -> str:
    return f'<FieldRef field="{escaped(name)}"/>'


def unwritable(text: str) -> set[str]:
    """The characters that keep a text from being a `constant`."""
    return {*NOT_XML.findall(text), *re.findall(r"\r|(?<=\]\])>", text)}


def constant(value: float | str) -> str:
    if isinstance(value, str):
        # Of bare text, pypmml keeps only what follows the last bracket, entity or emoji.
        text = value if value.isascii() and value.isalnum() else f"<![CDATA[{value}]]>"
        return f'<Constant dataType="string">{text}</Constant>'
    return f'<Constant dataType="double">{number(value)}</Constant>'


def folded(function: str, arguments: list[str]) -> str:
    """A function of any number of arguments, which an evaluator may refuse for only one."""
    return arguments[0] if len(arguments) == 1 else apply(function, *arguments)


class Fields:
    """The fields that a document works out, in order, under names that no column has."""

    def __init__(self, taken: list[str]) -> None:
        self._taken = set(taken)
        self.derived: list[str] = []

    def free(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def derive(self, name: str, expression: str, data_type: str = "double") -> str:
        name = self.free(name)
        optype = "continuous" if data_type == "double" else "categorical"
        self.derived.append(
            f'<DerivedField name="{escaped(name)}" optype="{optype}" dataType="{data_type}">'
            f"{expression}</DerivedField>"
        )
        return name
