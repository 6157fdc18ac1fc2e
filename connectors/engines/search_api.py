"""Any other search API: a URL template, perhaps a JSON body, and the place of the results in the reply."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import orjson

from connectors.client import ServerFailure
from connectors.engines.searcher import (
    FeatureQueries,
    Found,
    Searcher,
    check_placeholders,
    flattened,
    value_at,
)
from projects.errors import Refusal
from training.features.engine_search import QUERY, filled


class SearchApi(Searcher):
    def read_search(self) -> dict[str, Any]:
        """What follows the allowed address in the URL. JSON on further lines makes it a POST."""
        check_placeholders(self.engine.search, "The search")
        url, _, body = self.engine.search.strip().partition("\n")
        if url.startswith("{"):
            url, body = "", self.engine.search
        url = url.strip().removeprefix(self.client.server.address)
        if url[:1] not in ("", "/", "?"):
            raise Refusal(f"The search must be what follows the server's address, such as /search?q={QUERY}.")
        try:
            return {"url": url, "body": orjson.loads(body) if body.strip() else None}
        except orjson.JSONDecodeError as error:
            raise Refusal(f'The body must be JSON, with "{QUERY}" in quotes: {error}.') from None

    def search(self, search: dict[str, Any], text: str, features: FeatureQueries) -> list[Found]:
        folders = search["url"].partition("?")[0]
        if QUERY in folders and {".", ".."} & set(text.replace("\\", "/").split("/")):
            raise ServerFailure("In a URL's path, this text would be read as a folder.")
        url, body = (
            filled(search["url"], {QUERY: quote(text, safe="")}),
            filled(search["body"], {QUERY: text}),
        )
        reply = self.client.request("GET" if body is None else "POST", url, body)
        results = value_at(reply, self.engine.results)
        if not isinstance(results, list) or not all(isinstance(result, dict) for result in results):
            places = ", ".join(f"“{place}”" for place in _lists_in(reply)) or "none"
            raise ServerFailure(
                f"The reply has no results at “{self.engine.results}”. Places that hold one: {places}."
            )
        return [Found(self.id_in(one), None, {}, flattened(one)) for one in results[: self.engine.top]]


def _lists_in(value: Any, place: str = "") -> Iterator[str]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield place
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _lists_in(inner, f"{place}.{key}" if place else key)
