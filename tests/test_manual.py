"""The manual's examples print what it shows, its links work, and its reference is whole."""

import re
import shlex
from pathlib import Path

import pytest

import gaintree as gt
from gaintree.cli import COMMANDS, main
from gaintree.learn.settings import LEARNER_OPTIONS
from gaintree.options.reading import TABLE_OPTIONS

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


# A `text` block directly below an example is its output. A line of "..." stands for omitted lines.
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.S | re.M)


def blocks(page):
    return EXAMPLE.findall(read(page))


def run_commands(script):
    for words in (shlex.split(line, comments=True) for line in script.splitlines()):
        if words[:1] == ["gaintree"]:
            with pytest.raises(SystemExit) as ended:
                main(words[1:])
            assert not ended.value.code, words
            if "-o" in words:
                assert Path(words[words.index("-o") + 1]).is_file(), words


def is_excerpt(shown, printed):
    rest = "".join(f"\n{line.rstrip()}" for line in printed.splitlines()) + "\n"
    for piece in re.split(r"(?m)^\.\.\.\n", shown):
        if (at := rest.find(f"\n{piece}")) < 0:
            return False
        rest = rest[at + len(piece) :]
    return True


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_examples_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GAINTREE_LANG", "zh" if page.name.endswith(".zh.md") else "en")
    monkeypatch.setattr("gaintree.language._of_process", None)  # a page may call set_language
    names = {}
    for language, code, shown in blocks(page):
        exec(code, names) if language == "python" else run_commands(code)
        printed = capsys.readouterr().out
        assert is_excerpt(shown, printed), f"{code}\nnow prints:\n\n{printed}"


def test_output_that_has_changed_is_noticed():
    assert is_excerpt("a\n...\nc\n", "a\nb\nc\n")
    assert not is_excerpt("a\nc\n", "a\nb\nc\n")
    assert not is_excerpt("c\n...\na\n", "a\nb\nc\n")
    assert not is_excerpt("1\n", "12\n")
    assert sum(bool(shown) for _, _, shown in blocks(ROOT / "README.md")) == 1


def test_the_first_question_is_answered_as_claimed():
    score = gt.cross_validate(gt.example("penguins"), max_leaves=4).score
    assert f"right for {score:.1%} of birds" in read(ROOT / "README.md")


def links(page):
    prose = re.sub(r"```.*?```", "", read(page), flags=re.DOTALL)
    return re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose)


def test_examples_and_links_are_found():
    """Some pages have none, so the tests of each page would pass if none were ever found."""
    assert {language for language, *_ in blocks(ROOT / "README.md")} == {"python", "sh"}
    assert ("docs/architecture.md", "") in links(ROOT / "CONTRIBUTING.md")


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_names_everything():
    public = [name for name in dir(gt) if not name.startswith("_")]
    members = [name for name in vars(gt.Model) if not name.startswith("_")]
    wanted = {
        "functions.md": [f"`gt.{name}" for name in public if name.islower()]
        + [f"`gaintree {name}" for name in COMMANDS]
        + [f"`{name}" for name in members],
        "options.md": [f"`{name}`" for name in (*TABLE_OPTIONS, *LEARNER_OPTIONS)],
        "api.md": [f"`gt.{name}`" for name in public],
    }
    for page, names in wanted.items():
        assert [name for name in names if name not in read(ROOT / "docs/reference" / page)] == []
