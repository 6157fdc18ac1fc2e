"""Files in, records out. Nothing here imports Django."""
