import polars as pl
import pytest

import gaintree as gt
from tests.editing.tables import counted, nodes_of, rows_of


@pytest.mark.parametrize("algorithm", ["compact", "cart", "id3", "c45", "rules"])
def test_the_training_rows_change_nothing(algorithm):
    rows = rows_of(0)
    model = gt.fit(rows, "y", algorithm=algorithm)
    assert model.refresh(rows).predict_proba(rows) == pytest.approx(model.predict_proba(rows))


def test_other_rows_give_their_own_counts_and_answers():
    model = gt.fit(rows_of(0), "y", algorithm="cart", max_depth=2)
    turned = [row | {"y": {"no": "yes", "yes": "no"}[row["y"]]} for row in rows_of(1)]
    renewed = model.refresh(turned)
    assert (renewed.apply(turned) == model.apply(turned)).all()
    amounts = counted(renewed, turned)[1]
    for node in nodes_of(renewed):
        assert node["counts"] == [amounts[node["id"]][label] for label in renewed.classes]
        assert node["counts"][renewed.classes.index(node.get("label") or node["answer"])] == max(
            node["counts"]
        )
    assert renewed.fitted.positive == model.fitted.positive


def test_a_leaf_that_no_row_reaches_keeps_its_answer():
    rows = rows_of(0)
    model = gt.edit(rows, "y", holdout=0).split(0, "age", 45).model
    with pytest.warns(gt.GaintreeWarning, match="No row reached 1 of the 2 leaves"):
        renewed = model.refresh([row for row in rows if row["age"] <= 45])
    assert renewed.predict_one({"age": 70}) == model.predict_one({"age": 70})
    assert nodes_of(renewed)[2]["counts"] == [0, 0]
    assert "No row reached this node" in str(renewed.explain({"age": 70}))


def test_a_new_class_is_counted():
    renewed = gt.fit(rows_of(0), "y").refresh(rows_of(1, n_classes=3))
    assert renewed.classes[-1] == "maybe" and sum(renewed.to_dict()["counts"]) == 240


@pytest.mark.parametrize("n_classes", [0, 3])
def test_in_parts_as_in_memory(n_classes, tmp_path):
    model = gt.fit(rows_of(0, n_classes=n_classes), "y", weights="w")
    later = pl.DataFrame(rows_of(1, 600, n_classes))
    for number, part in enumerate(later.iter_slices(200)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    whole = model.refresh(later, weights="w")
    parts = model.refresh(tmp_path, weights="w", memory_limit=20_000)
    for one, other in zip(nodes_of(whole), nodes_of(parts), strict=True):
        for name in ("rows", "weight", "counts" if n_classes else "label"):
            assert one.get(name, 0) == pytest.approx(other.get(name, 0))
