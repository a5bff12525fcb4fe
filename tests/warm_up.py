"""Compile the kernels once, ahead of a test run with several processes."""

import os

import gaintree as gt

if __name__ == "__main__":
    os.environ["GAINTREE_COMPILE"] = "always"
    for algorithm in ("compact", "c45"):
        gt.fit("example:penguins", algorithm=algorithm).predict("example:penguins")
