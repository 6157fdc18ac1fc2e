"""The reports that need a model: the learning curve with each model on it, and one query in detail."""
