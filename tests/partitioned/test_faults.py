"""What is refused, and what is left behind."""

import errno
import gzip
import io
import tempfile

import pytest

import gaintree as gt
from gaintree.partitioned.growth import passes
from gaintree.partitioned.limits import limit_in_bytes, total_memory
from tests.partitioned.tables import LIMIT, as_folder, mixed


@pytest.fixture
def folder(tmp_path, compiled):
    return as_folder(mixed(3000), tmp_path / "t")


def refused(words, data, algorithm="cart", **options):
    with pytest.raises(gt.GaintreeError, match=words):
        gt.fit(data, **{"target": "y", "algorithm": algorithm, "memory_limit": LIMIT} | options)


def test_sizes():
    sizes = ["2GB", "1.5 GiB", "300m", 5000, None]
    expected = [2 * 10**9, 3 * 2**29, 3 * 10**8, 5000, total_memory() // 2]
    assert list(map(limit_in_bytes, sizes)) == expected


@pytest.mark.parametrize("size", ["lots", "2", "-1GB", 0, True, float("nan")])
def test_a_bad_limit_is_refused_for_any_table(size):
    refused("memory_limit must be", {"x": [1], "y": [1]}, memory_limit=size)


@pytest.mark.parametrize("algorithm", ["c45", "rules"])
def test_learners_that_need_all_rows(folder, algorithm):
    refused(f"{algorithm} cannot learn .* in memory at once", folder, algorithm)


def test_options_that_do_not_apply(folder):
    refused("must be the name", folder, target=["a"] * 3000)
    refused("not an option for Parquet", folder, separator=";")
    refused("Did you mean 'max_depth'", folder, max_dept=3)
    refused("in memory already", mixed(10), scheduler="tcp://127.0.0.1:1")


def test_a_damaged_file_is_named(folder):
    path = folder / "part-2.parquet"
    whole = path.read_bytes()
    for damaged in (whole[:-20], b"", whole[:4] + bytes(3000) + whole[3004:]):
        path.write_bytes(damaged)
        refused(r"part-2\.parquet' is not a complete Parquet file", folder)


def test_clashes_are_named(folder):
    path = folder / "part-7.parquet"
    mixed(50).drop(columns="town").to_parquet(path)
    refused(r"part-7\.parquet' differ .*part-0\.parquet': it lacks 'town'", folder)
    mixed(50).assign(count="many").to_parquet(path)
    refused(r"'count' contains text in .*part-7\.parquet', but numbers", folder)
    mixed(50).assign(count=None).iloc[:, ::-1].to_parquet(path)  # which is no clash
    assert gt.fit(folder, "y", "cart", memory_limit=LIMIT, max_depth=1).to_dict()["weight"] == 3050


def test_nothing_to_learn_from(tmp_path):
    refused("folder without Parquet files", tmp_path)
    refused("no rows", as_folder(mixed(50)[:0], tmp_path / "empty"))
    refused("missing in every row", as_folder(mixed(50).assign(y=None), tmp_path / "unlabelled"))


def test_csv_that_cannot_be_read_in_parts(tmp_path):
    path, text = tmp_path / "t.csv", mixed(3000).to_csv(index=False)
    for content in (text.encode("utf-16"), gzip.compress(text.encode(), 0)):
        path.write_bytes(content)
        refused("too large for memory_limit.*another format", path)


def test_a_word_among_numbers_is_placed(tmp_path):
    path, lines = tmp_path / "t.csv", [f"{row}.5,{row % 2}" for row in range(200_000)]
    lines[150_001] = "oops,1"
    path.write_text("\n".join(["x,y", *lines]), encoding="utf-8")
    refused(r"'oops'.*line 150003", path, memory_limit="10MB")


@pytest.fixture
def temporary_files(tmp_path, monkeypatch):
    """Those that were opened. No name may be left in their folder."""
    opened, open_one = [], tempfile.TemporaryFile
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    monkeypatch.setattr(
        tempfile, "TemporaryFile", lambda **how: opened.append(open_one(**how)) or opened[-1]
    )
    yield opened
    assert not list((tmp_path / "scratch").iterdir())


def test_ctrl_c(folder, temporary_files, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(passes, "count", interrupt)
    with pytest.raises(KeyboardInterrupt):
        gt.fit(folder, "y", "cart", memory_limit=LIMIT)
    assert temporary_files and all(file.closed for file in temporary_files)


def test_a_full_disk(folder, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    full = Full()
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: full)
    refused("No space left on device.*TMPDIR", folder)
    assert full.closed
