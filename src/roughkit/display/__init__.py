"""Showing results: the terminal, and tables for papers."""
