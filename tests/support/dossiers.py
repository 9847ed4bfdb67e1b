"""Reading a dossier as its reader does: by what the page shows, not by the values that it carries."""

from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

from blake3 import blake3

import attestrum_engine as engine
from tests.support.planted import write_lines

_EMPTY = ("meta", "br")


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, dict(attrs))
        if tag in _EMPTY:
            self.tree.end(tag)

    def handle_endtag(self, tag):
        assert self.tree.end(tag).tag == tag

    def handle_data(self, data):
        self.tree.data(data)


def body_of(path):
    parser = _Parser()
    parser.feed(Path(path).read_text("utf-8"))
    return parser.tree.close().find("body")


def words(element):
    return " ".join("".join(element.itertext()).split())


def by_id(body, name):
    return body.find(f".//*[@id='{name}']")


def bars(figure):
    """Each label's figures: now, and earlier if it has that."""
    return {
        words(row.find("th")): [
            int(text.text.removeprefix("earlier ").replace(",", "")) for text in row.iter("text")
        ]
        for row in figure.iter("tr")
    }


def id_of(text):
    return blake3(text.encode()).hexdigest()


def sealed(name, records, **options):
    write_lines(f"{name}.jsonl", records)
    engine.seal(f"{name}.jsonl", name, **options)
