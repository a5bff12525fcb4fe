"""Measuring a model, or a learner by cross-validation."""
