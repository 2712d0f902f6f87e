"""Recording the arithmetic of a program that has no engine: only NumPy, or plain Python."""
