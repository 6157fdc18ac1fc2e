"""Tiebreak with one more endpoint, which only authenticates and inserts a row: the ceiling for judging."""
