from connectors.models.engines import Engine
from connectors.models.judges import Judge, JudgeReply, JudgeRun

__all__ = ["Engine", "Judge", "JudgeReply", "JudgeRun"]
