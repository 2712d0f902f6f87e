"""What a program may expect of a computer, and a browser's Python does not have."""
