"""The built-in search: finding candidates for a project's queries among its own documents."""
