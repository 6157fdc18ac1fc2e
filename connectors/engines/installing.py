"""Putting a model into its engine. It only adds, under a name that nothing there has."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import orjson

from connectors.client import Client, ServerFailure
from connectors.engines.solr import Solr
from connectors.engines.targets import Target
from projects.errors import Refusal
from training.serving.exports import exported

# ZooKeeper takes 1,048,575 in one node, and Solr adds a little to what it is sent.
STORE_BYTES = 1_000_000


def install(target: Target) -> None:
    # A write that timed out may have happened, so it is not sent again.
    client = Client(target.connection.searcher.client.server, attempts=1)
    installer = {"solr": _into_solr, "search-template": _as_template, "opensearch": _into_plugin}[
        target.format
    ]
    installer(target, client)


def _as_template(target: Target, client: Client) -> None:
    path = f"/_scripts/{target.name}"
    if _read(client, path) is not None:
        raise _taken(target)
    client.request("PUT", path, exported(target.model, "search-template", target.name))


def _into_plugin(target: Target, client: Client) -> None:
    try:
        stores = client.request("GET", "/_ltr")
    except ServerFailure as failure:
        if failure.reply_status in (400, 404, 405):
            raise Refusal(
                f"“{client.server.name}” has no Learning to Rank plugin. A linear model needs none: "
                "install one as a search template."
            ) from None
        raise
    if "_default_" not in stores.get("stores", {}):
        client.request("PUT", "/_ltr")
    features = f"/_ltr/_featureset/{target.name}"
    if any(_read(client, path) is not None for path in (features, f"/_ltr/_model/{target.name}")):
        raise _taken(target)
    client.request("PUT", features, exported(target.model, "features", target.name))
    with _removed_on_refusal(client, features):
        client.request("POST", f"{features}/_createmodel", exported(target.model, "opensearch", target.name))


def _into_solr(target: Target, client: Client) -> None:
    solr, name = target.connection.searcher, target.name
    assert isinstance(solr, Solr)
    features, models = f"{solr.path}/schema/feature-store", f"{solr.path}/schema/model-store"
    if not (stores := _read(client, features)):
        raise Refusal(
            f"“{solr.engine.index}” has no feature store. Start Solr with its `ltr` module, and add the "
            "`ltr` query parser to the collection's solrconfig.xml."
        )
    serving = {one["name"] for one in client.request("GET", models)["models"]}
    if name in stores["featureStores"] or name in serving:
        raise _taken(target)
    feature_set, model = exported(target.model, "features", name), exported(target.model, "solr", name)
    if is_cloud := solr.is_cloud():
        saved_models = saved_store(solr, "model")
        _check_saved(serving, saved_models)
        _check_room(solr, "feature", [*saved_store(solr, "feature"), *feature_set])
        _check_room(solr, "model", [*saved_models, model])

    def add(store: str, body: Any) -> None:
        client.request("PUT", store, body)
        if is_cloud:
            # Only the replica that happened to get the request has it so far.
            reload = f"/admin/collections?action=RELOAD&followAliases=true&name={solr.path[1:]}"
            if failures := client.request("GET", reload).get("failure"):
                raise Refusal(f"“{name}” is half installed: reloading failed. {str(failures)[:300]}")

    add(features, feature_set)
    with _removed_on_refusal(client, f"{features}/{name}"):
        add(models, model)


def saved_store(solr: Solr, store: str) -> list[dict[str, Any]]:
    """The features or models that Solr will still have after a reload, which may be fewer than it serves."""
    saved = _read(solr.client, f"{solr.path}/admin/file?file=_schema_{store}-store.json")
    return (saved or {}).get("managedList", [])


def _check_saved(serving: set[str], saved: list[dict[str, Any]]) -> None:
    if unsaved := serving - {model["name"] for model in saved}:
        raise Refusal(
            f"Nothing was installed. Solr serves “{min(unsaved)}” but has not saved it, and installing "
            "reloads the collection, which would lose that model. Its store may be past SolrCloud's 1 MB.",
            status=409,
        )


def _check_room(solr: Solr, store: str, entries: list[dict[str, Any]]) -> None:
    """SolrCloud accepts a store that it cannot save, and has lost the newest entries at its next reload."""
    size = len(orjson.dumps(entries))
    if size > STORE_BYTES:
        raise Refusal(
            f"Nothing was installed. Solr's {store} store would grow to about {size / 1e6:.2f} MB, and "
            "SolrCloud silently loses what is past 1 MB. Delete models that no longer serve, or train a "
            f"linear one: tiebreak train {solr.engine.project.slug} --for-export --model ranknet",
            status=409,
        )


def _read(client: Client, path: str) -> Any:
    try:
        return client.request("GET", path)
    except ServerFailure as failure:
        if failure.reply_status == 404:
            return None
        raise


@contextmanager
def _removed_on_refusal(client: Client, path: str) -> Iterator[None]:
    """Features whose model was refused would only keep the name from being used again."""
    try:
        yield
    except ServerFailure as failure:
        if failure.reply_status:
            with suppress(ServerFailure):
                client.request("DELETE", path)
        raise


def _taken(target: Target) -> Refusal:
    return Refusal(
        f"The engine has something named “{target.name}” already, and it was left as it is. Verify it, or "
        "install under another name.",
        code="exists",
        status=409,
    )
