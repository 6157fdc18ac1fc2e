"""A run: its pair set, its trials, the model that it makes, and promoting that model."""
