"""The reports that need a model: versions, the learning curve, and one query in detail."""
