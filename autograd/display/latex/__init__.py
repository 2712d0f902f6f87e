"""LaTeX for lecture notes: derivations, and drawings in TikZ."""
