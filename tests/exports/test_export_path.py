"""`export` with a path, and `Model.export`."""

from typing import get_args

import pytest

import gaintree as gt
from gaintree.api.formats import TextFormat
from gaintree.options.exports import FORMATS


@pytest.fixture(scope="module")
def model():
    return gt.fit("example:watermelon2", algorithm="id3", ignore="编号")


@pytest.mark.parametrize("format", FORMATS)
def test_the_file_holds_what_is_returned(model, format, tmp_path):
    path = tmp_path / f"tree.{FORMATS[format].suffixes[0]}"
    content = model.export(format, path=path)
    assert isinstance(content, str) == (format in get_args(TextFormat))
    assert path.read_bytes() == (content.encode() if isinstance(content, str) else content)


def test_the_method_is_the_function(model, tmp_path):
    text = gt.export(model, "text", tmp_path / "top.anything", max_depth=1)
    assert text == model.export("text", max_depth=1) != model.export("text")
    assert (tmp_path / "top.anything").read_text(encoding="utf-8") == text


def test_a_refusal_leaves_every_file_as_it_was(model, tmp_path):
    saved, picture = tmp_path / "tree.model", tmp_path / "tree.png"
    model.save(saved)
    picture.write_bytes(b"old")
    for format, path, options, message in (
        ("svg", picture, {}, "is the extension of another format"),
        ("png", picture, {"dpi": 1}, "dpi must be"),
        ("png", tmp_path / "absent" / "tree.png", {}, "folder does not exist"),
        ("png", 3, {}, "path must name a file"),
        ("svg", saved, {}, "Refusing to overwrite the input"),
    ):
        with pytest.raises(gt.GaintreeError, match=message):
            gt.export(saved, format, path=path, **options)
    assert picture.read_bytes() == b"old" and str(gt.load(saved)) == str(model)
    assert sorted(tmp_path.iterdir()) == [saved, picture]
