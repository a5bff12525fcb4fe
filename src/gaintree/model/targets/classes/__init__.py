"""The parts of `Classification`: its statistics, its scores and its words."""
