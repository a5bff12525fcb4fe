import pytest

from gaintree.table.io.delimited import layout as delimited


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(params=["short", "long"])
def each_parser(request, monkeypatch):
    """Long files go through another parser, which must agree."""
    if request.param == "long":
        monkeypatch.setattr(delimited, "LONG_FILE", 0)
