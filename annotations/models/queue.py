"""Planned pairs, and who has been handed them."""
