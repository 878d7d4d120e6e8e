"""Timings and scores beside the peers. Run one with ``python -m benchmarks.<topic>``."""
