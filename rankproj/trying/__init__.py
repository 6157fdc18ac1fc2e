"""Trying any query on a model: a stored one, or new text searched in an engine or in the documents."""
