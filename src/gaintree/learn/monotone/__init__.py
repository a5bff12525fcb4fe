"""The option `monotone`: predictions that never fall, or never rise, as a column rises."""
