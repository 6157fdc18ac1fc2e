"""Choosing which pairs to ask."""

from rankmath.planning.guided import plan_pairs, planner_inputs

__all__ = ["plan_pairs", "planner_inputs"]
