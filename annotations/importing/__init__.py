"""From batches of rows to a project's data, in imports that are published whole or not at all."""
