"""Finding English in the source that is not marked for translation: `python -m tests.sentences`."""

import ast
import re
from functools import partial

from gaintree.language import CATALOGUES
from gaintree.model.notes import OLD_SENTENCES
from tests.catalogues import EXAMPLES

SOURCE = CATALOGUES.parent
MARKS = {"_", "N_", "ngettext", "pgettext", "npgettext"}
TELLERS = {"GaintreeError", "notify", "progress", "say_on_terminal", "tell"}
WRITE_CODE = (
    "editing/script",
    "exports/code/",
    "exports/onnx",
    "exports/pictures/dot",
    "exports/pictures/mermaid",
    "exports/pmml",
    "exports/sql/",
)
"""Their strings are code, the same in every language. Only what they tell a person is checked."""
FOR_PROGRAMMERS = ("__init__.py", "kernels/record.py")
NOT_MESSAGES = {  # keys, values in JSON, and words that are looked for in tables
    "cli/__init__.py": ("gaintree {}",),
    "estimators/base.py": ("{}() got an unexpected keyword",),  # Python's own words
    "explain/evidence.py": ("not missing",),
    "exports/dicts.py": ("is missing", "is not missing"),
    "exports/predicates.py": ("not in",),
    "gomoku/match.py": ("match {}", "ordering {}"),  # seeds
    "model/notes.py": tuple(sentence for _code, sentence in OLD_SENTENCES),
    "partitioned/growth/subtrees.py": ("column {}",),
    "partitioned/io/source.py": ("names has_names",),
    "partitioned/prepare/shards.py": ("values {}",),
    "plots/regions.py": ("upper left", "lower right", "axes fraction", "offset points"),
    "reporting/groups.py": ("gaintree cutoff",),
    "reporting/form.py": ("trace, classes",),
    "table/inference/identifiers.py": ("row counter", "row names", "free text"),
    "table/parsing/dates.py": ("january february",),
}

# Two words with a space between, a word beside a placeholder, or a word that is to be joined on.
_PROSE = re.compile(
    r"(?:^|[ (])[A-Za-z][a-z']*[,:.]? (?:\{\} )?[a-z]{2,}(?![\w=(])"
    r"|^(?:\{\}[,:]?)? [a-z]{2,}(?: |$)|^[A-Za-z][a-z]+:? \{\}"
)
_MARKUP = re.compile(r"""<\w+[ >]|\w=["<{]|\\[dswS]|\(\?""")


def called(node):
    function = node.func
    return function.id if isinstance(function, ast.Name) else getattr(function, "attr", "")


def template(node):
    """A string's text, with {} for each placeholder of an f-string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(p.value if isinstance(p, ast.Constant) else "{}" for p in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def unmarked(node):
    """Every string but docstrings, assertions and marked messages."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_docstring or isinstance(node, ast.Assert):
        return
    if isinstance(node, ast.Call) and called(node) in MARKS:
        return
    children = ast.iter_child_nodes(node)
    if template(node) is not None:
        yield node
        children = [p.value for p in children if isinstance(p, ast.FormattedValue)]
    for child in children:
        yield from unmarked(child)


def english_in(source, file=""):
    """The line and text of each string that reads as English, and that nothing would translate."""
    module = ast.parse(source)
    calls = (n for n in ast.walk(module) if isinstance(n, ast.Call) and called(n) in TELLERS)
    firsts = [argument for call in calls for argument in call.args[:1]]
    told = {node for argument in firsts for node in unmarked(argument)}
    for string in (node for node in ast.walk(module) if isinstance(node, ast.JoinedStr)):
        inner = (node for node in ast.walk(string) if isinstance(node, ast.Call))
        # Babel does not find a mark inside an f-string.
        yield from ((n.lineno, ast.unparse(n)) for n in inner if called(n) in MARKS)
    for mark in (n for n in ast.walk(module) if isinstance(n, ast.Call) and called(n) in MARKS):
        if any(isinstance(argument, ast.JoinedStr) for argument in mark.args):  # in no catalogue
            yield mark.lineno, ast.unparse(mark)
    for node in unmarked(module):
        text = template(node)
        if text.startswith(NOT_MESSAGES.get(file, ())):
            continue
        is_code = file.startswith(WRITE_CODE) or _MARKUP.search(text)
        is_prose = _PROSE.search(text) and (node in told or not is_code)
        if is_prose or (node in told and re.fullmatch("[A-Z][a-z]+\\W*", text)):
            yield node.lineno, text


def english_in_script(source):
    for found in re.finditer(r"""//.*|/\*[\s\S]*?\*/|(\b_\(\s*)?(["`])(.*?)\2""", source):
        text = re.sub(r"\$\{.*?\}", "{}", found[3] or "")
        # Lists of class names look like prose, but start with no capital.
        if not found[1] and re.match("[A-Z]", text) and _PROSE.search(text):
            yield source.count("\n", 0, found.start()) + 1, text


def english_in_template(source):
    def blank(found):
        return "\n" * found[0].count("\n")

    marked = (
        r"\{%-? (?:trans.*?endtrans|block policy.*?endblock) -?%\}|\{%.*?%\}|\{\{.*?\}\}|\{#.*?#\}"
    )
    source = re.sub(marked, blank, source, flags=re.DOTALL)
    source = re.sub(r'(?:title|aria-label|placeholder|alt)="([^"]*)"', r">\1<", source)
    source = re.sub(r"<.*?>|&\w+;|gaintree", blank, source, flags=re.DOTALL)
    for number, line in enumerate(source.splitlines(), 1):
        if re.search("[a-z]{2}", line):
            yield number, line.strip()


def english_in_the_source():
    found = []
    for folder in (SOURCE, EXAMPLES):
        for path in sorted(folder.rglob("*")):
            file = path.relative_to(folder).as_posix()
            finders = {
                ".py": partial(english_in, file=file),
                ".js": english_in_script,
                ".jinja": english_in_template,
            }
            is_code = path.suffix != ".py" and file.startswith(WRITE_CODE)
            if path.suffix in finders and not is_code and file not in FOR_PROGRAMMERS:
                strings = finders[path.suffix](path.read_text(encoding="utf-8"))
                found += [f"{file}:{line}: {text!r}" for line, text in strings]
    return found


if __name__ == "__main__":
    print(*english_in_the_source(), sep="\n")
