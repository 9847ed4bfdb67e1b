import re
from random import Random

import pytest
from rich.cells import cell_len

from attestrum_tui.widgets.url_cutting import UrlCutter


def cut(urls, width):
    cutter = UrlCutter(urls)
    return [cutter.cut(url, width) for url in urls]


@pytest.mark.parametrize(
    "template",
    [
        "code.example/waterworks/gauges/blob/main/src/stations/station_{}/settings.py",
        "handbook.example/editions/2025/print/view?layout=wide&sheet={}&size=a4&theme=plain",
        "data/a-very-long-name-of-one-file-with-no-slash-in-it-{}-of-a-thousand.jsonl",
        "{}.mirrors.example/one/and/the/same/long/path/on/each/of/the/hosts.html",
        "a-very-long-name-of-a-shard-that-has-no-folder-at-all-{}-of-a-thousand.txt",
        "水車.example/水車がまた回っている水車がまた回っている/{}/水車がまた回っている水車",
    ],
)
def test_what_differs_stays(template):
    numbers = ["107", "112", "350", "999"]
    for number, shown in zip(numbers, cut([template.format(n) for n in numbers], 28), strict=True):
        assert number in shown and cell_len(shown) <= 28, shown


def test_a_url_with_no_like_keeps_its_host_and_its_end():
    urls = ["a.example/some/long/way/down/to/the/page.html", "b.example/short"]
    assert cut(urls, 26) == ["a.example/some/…/page.html", "b.example/short"]


@pytest.mark.parametrize("seed", range(30))
def test_any_url_fits_and_nothing_is_made_up(seed):
    random = Random(seed)
    pieces = ["/", "?", "&", "#", "a", "bb", "long-name", "水", "😀", "://", "\x1b", "1"]
    urls = ["".join(random.choices(pieces, k=random.randint(0, 40))) for _ in range(8)]
    width = random.randint(8, 40)
    for whole, shown in zip(cut(urls, 10_000), cut(urls, width), strict=True):
        assert cell_len(shown) <= width and "\x1b" not in shown
        assert re.fullmatch(".+".join(map(re.escape, shown.split("…"))), whole)
