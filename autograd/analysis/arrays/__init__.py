"""A graph that was made from arrays, seen one array at a time."""
