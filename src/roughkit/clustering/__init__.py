"""Similarity-based granules: signed graphs, correlation clustering, representatives."""
