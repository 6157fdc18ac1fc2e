"""Duels: people are asked only where two rankings disagree, until it is clear which is better."""
