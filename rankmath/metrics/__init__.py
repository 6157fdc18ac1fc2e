"""How good an order is, and the relevance to measure it by."""

from rankmath.metrics.measures import ndcg

__all__ = ["ndcg"]
