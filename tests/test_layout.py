"""What docs/architecture.md says of the source's layout."""

import re
from collections import Counter
from pathlib import Path

import gaintree

SOURCE = Path(gaintree.__file__).parent
TEXTS = {
    path.relative_to(SOURCE).as_posix(): path.read_text(encoding="utf-8")
    for path in SOURCE.rglob("*.py")
}


def files_with(pattern, outside=()):
    return sorted(
        name
        for name, text in TEXTS.items()
        if re.search(pattern, text) and not name.startswith(outside)
    )


def test_few_files_ask_which_kind_of_target_they_have():
    asking = files_with(
        r"has_classes|\bis_numeric\(criterion|task (==|!=) |\"task\"\] (==|!=) "
        r"|isinstance\(.*, (ClassOutcomes|MeanOutcomes|Numeric|Classification|Regression)\)",
        outside="model/targets/",
    )
    assert len(asking) <= 20, asking


def test_nothing_compares_a_learner_with_a_name():
    assert not files_with(r'(==|!=) "(compact|id3|c45|cart)"|name (==|!=) "rules"')


def test_folders_are_small():
    sizes = Counter(str(Path(name).parent) for name in TEXTS)
    assert {folder for folder, size in sizes.items() if size > 15} <= {"kernels", "cli"}


def test_the_architecture_names_only_files_that_exist():
    text = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`([\w/]+(?:\.py|/))`", text)) - {"src/gaintree/", "locale/"}
    known = [f"/{name}" for name in (*TEXTS, "tests/test_layout.py")]
    assert len(named) > 50
    assert not [name for name in named if not any(f"/{name}" in path for path in known)]
