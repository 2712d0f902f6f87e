"""Facts about a recorded program with a hand-written backward pass: its steps, and their truth."""
