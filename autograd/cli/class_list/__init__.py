"""A teacher's list of students, as `worksheet` and `check` read it."""
