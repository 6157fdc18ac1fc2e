"""From features and labels to a ranker: targets, losses, scorers, solvers and cross-validation."""
