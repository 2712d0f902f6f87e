"""The `stepgrad` command."""
