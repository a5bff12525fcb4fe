"""Record optbinning's figures on the bins that `rank` chooses, in tests/data/optbinning.json.

optbinning brings large solvers, so it is no test dependency. Install it in a virtualenv of its own,
and run this with that Python, with `gaintree` on the PATH:

    python tests/explain/optbinning_figures.py ../shared/data/tables

It refuses fixed bins that lack a class, so such columns are left out.
"""

import json
import subprocess
import sys
from pathlib import Path

TABLES = {
    "credit-a": "+",
    "credit-g": "bad",
    "diabetes": "tested_positive",
    "labor": "bad",
    "tic-tac-toe": "negative",
    "vote": "republican",
}


def figures(values, is_event, cuts):
    import numpy as np
    from optbinning import OptimalBinning

    splits = np.array([[c] for c in values.dropna().unique()], object) if cuts is None else cuts
    binning = OptimalBinning(
        dtype="categorical" if cuts is None else "numerical",
        user_splits=splits,
        user_splits_fixed=[True] * len(splits),
        monotonic_trend=None,
    )
    table = binning.fit(values.to_numpy(), is_event).binning_table.build(add_totals=False)
    table = table[table["Count"] > 0]
    names = {"Count": "rows", "Event rate": "rate", "WoE": "woe", "IV": "iv"}
    bins = table[list(names)].rename(columns=names).astype(float).to_dict("records")
    return {"cuts": cuts, "iv": float(binning.binning_table.iv), "bins": bins}


def main(folder):
    import optbinning
    import pandas as pd

    tables = {}
    for name, event in TABLES.items():
        path = Path(folder, f"{name}.csv.gz")
        frame = pd.read_csv(path, dtype=object, keep_default_na=False, na_values=[""])
        printed = subprocess.check_output(["gaintree", "rank", path, "--json"])
        is_event, columns = (frame.iloc[:, -1] == event).to_numpy(int), {}
        for score in json.loads(printed):
            values, cuts = frame[score["column"]], score["cuts"]
            is_mixed = all(0 < b["rate"] < 1 for b in score["bins"] if b["label"] != "missing")
            if cuts != [] and is_mixed:
                values = values if cuts is None else values.astype(float)
                columns[score["column"]] = figures(values, is_event, cuts)
        tables[name] = {"positive": event, "columns": columns}
    saved = {"tool": f"optbinning {optbinning.__version__}", "tables": tables}
    text = json.dumps(saved, separators=(",", ":"))
    Path(__file__).parents[1].joinpath("data", "optbinning.json").write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
