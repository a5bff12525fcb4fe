"""The main jobs in a bare install, with no extras and no pandas. Run by .ci/installs."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import gaintree as gt

assert not any(map(find_spec, ["pandas", "pyarrow", "sklearn", "scipy", "onnx", "dask"]))
assert "site-packages" in gt.__file__

printed = {}
for line in [
    "fit example:penguins -o model.json",
    "predict model.json example:penguins --proba --why -o scored.parquet",
    "export model.json -o tree.png",
    "export model.json -o tree.sql",
    "export model.json -o tree.h",
    "report example:glasses --lang zh -o report.html",
    "steps example:weather",
    "rank scored.parquet -t species",
]:
    command = [Path(sys.executable).with_name("gaintree"), *line.split()]
    printed[command[1]] = subprocess.check_output(command, encoding="utf-8")
assert str(gt.load("model.json")) in printed["fit"]
assert "outlook" in printed["steps"] and "flipper_length_mm" in printed["rank"]
assert "CASE" in Path("tree.sql").read_text(encoding="utf-8")
assert "gaintree_predict(" in Path("tree.h").read_text(encoding="utf-8")
assert Path("tree.png").read_bytes().startswith(b"\x89PNG")
assert "眼镜" in Path("report.html").read_text(encoding="utf-8")

table = np.random.default_rng(0).normal(size=(100_000, 4))
labels = table[:, 0] > table[:, 1]
model = gt.fit(table, labels)
assert np.mean(model.predict(table) == labels) > 0.95

for extra, use in {
    "onnx": lambda: gt.export(model, "onnx"),
    "sklearn": lambda: gt.C45Classifier,
    "cluster": lambda: gt.fit("scored.parquet", "species", scheduler="tcp://127.0.0.1:1"),
}.items():
    try:
        use()
    except gt.GaintreeError as error:
        assert f'pip install ".[{extra}]"' in str(error)
    else:
        sys.exit(f"{extra} was not missed")
print("fine")
