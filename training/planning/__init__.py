"""Keeping the queue filled with the pairs that teach the ranker most."""
