"""Measuring a fitted model on labelled rows, or a learner by cross-validation.

`accumulator.py` scores one model, and `crossval.py` scores one for each fold from `folds.py`.
Beside the scores come a gains table (`gains.py`) and, from cross-validation, the score against tree
size (`sizes.py`) and how often the top splits recur (`stability.py`). `results.py` holds the
result, and `display.py` words it. `segments.py` compares a model's leaves on training and later
rows.
"""
