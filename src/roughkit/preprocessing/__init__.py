"""Preparing a table: discretizing its numbers, and selecting its rows."""
