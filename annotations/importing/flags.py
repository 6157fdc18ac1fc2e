"""A mapping as the options of `ingest`, both ways: read from a command line, and written out as advice."""

import shlex
from argparse import SUPPRESS, Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from typing import Any

from formats.mapping import ROLES, WORDS, merged

_FLAGS = {"columns": "--column", "values": "--value"}


def _flag(option: str) -> str:
    return _FLAGS.get(option, "--" + option.replace("_", "-"))


def _pair(text: str, *, name_may_hold_equals: bool = True) -> dict[str, str]:
    name, equals, meaning = text.rpartition("=") if name_may_hold_equals else text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” has no equals sign.")
    return {name: meaning}


def _column_and_value(text: str) -> dict[str, str]:
    return _pair(text, name_may_hold_equals=False)


_OPTIONS: dict[str, dict[str, Any]] = {
    "columns": {"type": _pair, "metavar": "HEADER=ROLE", "help": f"roles: {', '.join(ROLES)}"},
    "values": {"type": _pair, "metavar": "VALUE=MEANING", "help": "such as a=left, good=2 or dev=test"},
    "format": {"help": "where the content does not tell it"},
    "kind": {"help": "where the columns do not tell it"},
    "encoding": {"metavar": "NAME", "help": "where the text comes out garbled, such as cp1251"},
    "separator": {"help": "what parts the cells"},
    "header_row": {"type": int, "metavar": "N", "help": "counted from 1, or 0 if there is no header"},
    "decimal": {"help": "the decimal mark, where numbers could be read both ways"},
    "dates": {"help": "for dates such as 01/02/2024"},
    "keep": {
        "type": _column_and_value,
        "metavar": "HEADER=VALUE",
        "help": "import only the rows with this value",
    },
    "unfold": {"metavar": "HEADER", "help": "make a row of each item of this list"},
    "winner": {"help": "the side that wins in every row"},
    "query": {"metavar": "TEXT", "help": "for rows that name no query"},
    "split": {"help": "for new queries whose rows do not say"},
    "annotator": {"metavar": "NAME", "help": "for judgments that name nobody"},
    "annotator_kind": {"help": "for judgments that do not say"},
    "query_prefix": {"metavar": "TEXT", "help": "keeps apart files that each number their queries from 1"},
    "same_queries": {"nargs": 0, "help": "confirms that LETOR files mean the same query by a number"},
}


class _Say(Action):
    """Adds to `mapping`: for every file, or for the one that the last `--for` named."""

    def __call__(self, parser: ArgumentParser, said: Namespace, value: Any, flag: str | None = None) -> None:
        file = said.for_file if self.nargs != 0 else None
        so_far = said.mapping.get("files", {}).get(file, {}) if file else said.mapping
        if self.dest == "unfold":
            value = list(dict.fromkeys([*so_far.get("unfold", []), value]))
        part = {self.dest: True if self.nargs == 0 else value}
        said.mapping = merged(said.mapping, {"files": {file: part}} if file else part)


def add_to(parser: ArgumentParser) -> None:
    """The parsed options then hold the arguments of a `Mapping` as `mapping`."""
    parser.set_defaults(mapping={})
    group = parser.add_argument_group("how to read the files")
    for option, how in _OPTIONS.items():
        choices = WORDS[option][1] if option in WORDS else None
        group.add_argument(_flag(option), dest=option, action=_Say, default=SUPPRESS, choices=choices, **how)
    group.add_argument(
        "--for", dest="for_file", metavar="FILE", help="the options after it are for this file alone"
    )


def advice(remedies: list[dict[str, Any]]) -> list[str]:
    lines = [
        "To settle it, add one of these to the command:" if len(remedies) > 1 else "To settle it, add this:"
    ]
    for remedy in remedies:
        hint = " (replace the capitals)" if remedy["template"] else ""
        lines += [f"  {remedy['label']}{hint}", f"    {shlex.join(_arguments(remedy['mapping']))}"]
    return lines if remedies else []


def _arguments(mapping: dict[str, Any]) -> Iterator[str]:
    for option, said in mapping.items():
        if option == "files":
            for file, part in said.items():
                yield from (*_with_value("--for", file), *_arguments(part))
        elif isinstance(said, dict):
            for name, meaning in said.items():
                yield from _with_value(_flag(option), f"{name}={meaning}")
        else:
            for value in said if isinstance(said, list) else [said]:
                yield from _with_value(_flag(option), str(value))


def _with_value(flag: str, value: str) -> list[str]:
    """A value that starts with a dash would be taken for an option."""
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]
