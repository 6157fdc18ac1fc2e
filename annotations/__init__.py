"""Queries, candidates and what people said of them: how they come in, how they are asked, and which count."""
