"""Reducts: the fewest columns that tell as much as all of them."""
