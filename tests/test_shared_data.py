"""The tests' own lists and copies of the public tables, against the folder that has them all."""

import pytest

from tests import shared_data
from tests.references import TABLES_WITH
from tests.shared_data import DATA, KEPT


@pytest.mark.shared_data
def test_every_reference_is_listed():
    listed = {f"{name}.{kind}.json.gz" for kind, names in TABLES_WITH.items() for name in names}
    assert listed == {path.name for path in (DATA / "reference").iterdir()}


@pytest.mark.shared_data
def test_the_kept_files_are_exact_copies():
    copies = {path.relative_to(KEPT): path.read_bytes() for path in KEPT.glob("*/*")}
    assert {path.parent.name for path in copies} == {"tables", "reference"}
    assert [path for path, kept in copies.items() if kept != (DATA / path).read_bytes()] == []


@pytest.mark.parametrize("kind", TABLES_WITH)
def test_a_plain_clone_has_every_kind_of_reference(kind):
    kept = sorted(path.name.split(".")[0] for path in KEPT.glob(f"reference/*.{kind}.json.gz"))
    assert kept == list(filter(shared_data.is_kept, TABLES_WITH[kind])) != []


@pytest.mark.shared_data("MASS-birthwt")
def test_a_noisy_table_is_found_by_name():
    name = "MASS-birthwt"
    assert len(shared_data.table(name)) == len(shared_data.folds(name)) == 189
    assert shared_data.table(name).columns[-1] == shared_data.about(name)["target"]
