"""One question to an OpenAI-compatible chat endpoint. Nothing here touches the database."""

from typing import Any, NamedTuple

from connectors.client import Client, ServerFailure
from connectors.judges.prompts import Answer, Prompt
from connectors.judges.questions import Question

# Far more than an answer needs, because reasoning models think within it.
MOST_REPLY_TOKENS = 4000


class Completion(NamedTuple):
    answer: Answer
    reason: str
    model: str
    tokens: int


class Chat:
    def __init__(self, client: Client, model: str, prompt: Prompt) -> None:
        self._client, self._model, self._prompt = client, model, prompt
        self._unsupported: set[str] = set()

    def ask(self, question: Question) -> Completion:
        """Servers differ in the settings that they take, so one that is refused by name is left out."""
        count = len(question.doc_ids)
        schema = {"name": "judgment", "schema": self._prompt.schema(count)}
        wanted = {
            "temperature": 0,
            "max_completion_tokens": MOST_REPLY_TOKENS,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        while True:
            settings = {name: value for name, value in wanted.items() if name not in self._unsupported}
            body = {"model": self._model, "messages": question.messages, **settings}
            try:
                return self._completion(self._client.request("POST", "/chat/completions", body), question)
            except ServerFailure as failure:
                named = {name for name in settings if name in str(failure)}
                if failure.reply_status not in (400, 422) or not named:
                    raise
                self._unsupported |= named

    def _completion(self, reply: Any, question: Question) -> Completion:
        try:
            message = reply["choices"][0]["message"]
            text, refusal = message.get("content"), message.get("refusal")
        except (LookupError, TypeError, AttributeError):
            raise ServerFailure(f"“{self._client.server.name}” did not send a chat completion.") from None
        answer, reason = self._prompt.read(str(text or refusal or ""), len(question.doc_ids))
        usage = reply.get("usage")
        tokens = usage.get("total_tokens") if isinstance(usage, dict) else None
        if not isinstance(tokens, int) or not 0 < tokens < 2**31:
            tokens = question.tokens
        model = str(reply.get("model") or self._model).replace("\0", "")[:200]
        return Completion(answer, reason, model, tokens)
