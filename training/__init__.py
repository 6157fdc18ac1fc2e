"""From judgments to models, and from models to rankings."""
