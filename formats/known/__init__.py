"""Other tools' formats, each read by its own rules and chosen by a signature that no other file has.

To add one, write a module, list it here, and give its name to `mapping.FORMAT_NAMES`.

- A text format has `matches(file)` and `read(file)`, which gives its tables.
- A table format has `matches(table, headers)` and `apply(table, headers)`, which says what the columns mean
  and may change the frames. It may come as CSV, JSON, Parquet or a workbook.
"""

from itertools import chain, islice
from types import ModuleType

from ..records import LINE, Table
from . import (
    arena,
    beir,
    elasticsearch,
    esci,
    label_studio,
    letor,
    mturk,
    qrels,
    quepid_book,
    quepid_case,
    quepid_csv,
    rank_eval,
    solr,
    topics,
    trec_run,
    trl,
    ubi,
    workbench,
)
from .signatures import TextFile

# The first that matches is taken: a judgment list may come wrapped in a search response.
TEXT_FORMATS: dict[str, ModuleType] = {
    "label-studio": label_studio,
    "quepid": quepid_book,
    "quepid-case": quepid_case,
    "workbench": workbench,
    "rank-eval": rank_eval,
    "ubi": ubi,
    "solr": solr,
    "elasticsearch": elasticsearch,
    "letor": letor,
    "run": trec_run,
    "qrels": qrels,
    "topics": topics,
}
TABLE_FORMATS: dict[str, ModuleType] = {
    "beir": beir,
    "esci": esci,
    "quepid-csv": quepid_csv,
    "mturk": mturk,
    "arena": arena,
    "trl": trl,
}


def text_format(file: TextFile) -> str:
    return next((name for name, module in TEXT_FORMATS.items() if module.matches(file)), "")


def apply_rules(table: Table) -> None:
    """Gives a plain table the rules of the format that its headers show it to be, if any."""
    first = list(islice(table.frames, 1))
    table.frames = chain(first, table.frames)
    if first and table.format not in TEXT_FORMATS:
        headers = [name for name in first[0].columns if name != LINE]
        for name, module in TABLE_FORMATS.items():
            if module.matches(table, headers):
                table.format = name
                module.apply(table, headers)
                return
