"""Duels: which pairs tell two rankings apart, and when their answers amount to a verdict."""
