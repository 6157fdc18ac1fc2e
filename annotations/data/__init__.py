"""A project's queries, candidates, fields and rankings: reading, browsing and retiring them."""
