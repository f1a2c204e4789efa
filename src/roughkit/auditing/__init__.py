"""Checking a table before any modelling: its labels, its keys, and its redundant columns."""
