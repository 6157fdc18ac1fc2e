"""A whole server's data as one file, and back."""
