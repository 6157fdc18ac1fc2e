"""One project as a file, to move it to another server."""
