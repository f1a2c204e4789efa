"""Figures about spaces and attributes: significance, uncertainty and distances."""
