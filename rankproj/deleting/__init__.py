"""Removing a project, or a person from one, so that nothing of them is left on the server."""
