from connectors.models.engines import Engine

__all__ = ["Engine"]
