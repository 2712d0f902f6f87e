"""Judging a backward pass that was written by hand, and finding the line where it goes wrong."""
