"""Learning curves from a graded file, with simulated annotators."""
