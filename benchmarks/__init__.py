"""Timings beside the peers. Run `python -m benchmarks [SUITE ...]` from the project's root."""
