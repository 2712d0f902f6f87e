"""Facts about a graph, as plain data. Nothing here prints, or changes a `.data` or `.grad`."""
