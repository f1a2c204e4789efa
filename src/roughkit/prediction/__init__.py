"""Columns for prediction: selection by soft granules, and ranking by bireducts."""
