"""Worksheets and their keys, for printing."""
