"""Checks on the training data, whose findings a fitted model keeps as cautions."""
