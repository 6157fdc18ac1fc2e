"""A project's data and models as files for other tools."""
