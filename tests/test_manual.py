"""The manual's links lead somewhere, and its commands are ones that the command line takes."""

import re
import shlex
from pathlib import Path

from django.core.management import get_commands, load_command_class

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
CODE = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)


def prose(page):
    return CODE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_relative_link_and_anchor_resolves():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))]
    broken = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {link}")
    assert links
    assert not broken


def test_every_command_parses():
    scripts = [code for page in PAGES for kind, code in CODE.findall(page.read_text()) if kind == "sh"]
    # Up to a comment or a redirection, with any substitution left out.
    lines = re.findall(r"^tiebreak ([^#>\n]*)", re.sub(r"\$\(.*?\)", "", "\n".join(scripts)), re.MULTILINE)
    assert lines
    for name, *arguments in map(shlex.split, lines):
        load_command_class(get_commands()[name], name).create_parser("tiebreak", name).parse_args(arguments)
