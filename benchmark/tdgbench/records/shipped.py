"""The records and tuned settings that come with the package: a layer that is only ever read."""

from tdgbench.records.store import RecordStore
from tdgbench.registry.folders import plugin_folder


def shipped_store() -> RecordStore:
    return RecordStore(plugin_folder("results"))


def layer_under(store: RecordStore) -> RecordStore | None:
    """The shipped results, unless `store` is that very folder, as in a checkout."""
    shipped = shipped_store()
    return None if shipped.results.resolve() == store.results.resolve() else shipped
