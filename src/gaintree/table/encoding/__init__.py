"""Encoding cells as a decided column asks, in training and in prediction."""
