"""Files in, batches of rows out, with a module for each format. Nothing here imports Django."""
