"""Showing the work: rankings, worked steps, the reasons for an answer, and rules."""
