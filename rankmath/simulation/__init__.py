"""Simulated annotators, and experiments on how many answers a ranker needs."""
