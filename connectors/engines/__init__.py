"""A team's own search engine: searching it, taking snapshots of it, and putting a model back into it."""
