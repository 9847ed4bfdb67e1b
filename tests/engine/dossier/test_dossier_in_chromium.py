"""The dossier and the forms in a real browser, with the worst that a corpus could put into them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import attestrum_engine as engine
from attestrum_engine.query.marks import RecordedSample
from tests.support import tool
from tests.support.dossiers import id_of, sealed
from tests.support.planted import write_lines

FLAGS = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
]
OVERFLOWING = """() => [...document.body.querySelectorAll('*')]
    .filter(one => one.getBoundingClientRect().right > innerWidth || one.getBoundingClientRect().left < 0)
    .map(one => one.outerHTML.slice(0, 80))"""


@pytest.fixture
def server():
    """Notes whatever it is asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://localhost:{running.server_port}", asked
        running.shutdown()


@pytest.fixture
def browser():
    chromium = tool("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS).new_page()


def write_hostile_pages(address):
    """Returns what must be seen on the dossier, as text."""
    markup = f"</svg></data>'\"><img src={address}/i><script>alert(1)</script><a href=javascript:x>"

    def hostile(name):
        return f"{name} {markup} {{{{7*7}}}} \u202eevil\u2066 {'W' * 300}"

    prose = "The mill by the river ground its flour in the week after the flood. " * 3
    url = f"javascript:alert('url')//\u202e{'W' * 300}"
    for name in "old", "new":
        labels = {"source_dataset_id": hostile(f"dataset-{name}"), "license": hostile("licence")}
        texts = [{"text": f"{hostile(f'text-{name}')}\n{prose}", "url": url}, {"text": "Kept"}]
        sealed(name, [one | labels for one in texts])
    write_lines(probes := f"{'W' * 200}&amp;.jsonl", [{"text": prose}])
    where = "source_dataset_id <> '" + hostile("where").replace("'", "''") + "'"
    rule = f"[[rule]]\nname = {json.dumps(hostile('rule'))}\nwhere = {json.dumps(where)}\nmax = 0\n"
    Path("policy.toml").write_text(rule)
    sample = RecordedSample(2, hostile("seed"), None, where, engine.compose("new").root)
    engine.Review().mark(id_of(texts[0]["text"]), "problem", hostile("note"), sample=sample)
    brought = {"policy": "policy.toml", "against": probes, "review": engine.Review().path}
    engine.dossier(["old", "new"], "out", label=hostile("title"), **brought)
    engine.disclose("new", "ab2013", "out")
    names = "title", "dataset-old", "dataset-new", "licence", "rule", "note", "seed", "text-new"
    return [
        *(f"{name} {markup} {{{{7*7}}}} \\u202eevil" for name in names),
        "javascript:alert('url')",
    ]


@pytest.mark.slow
def test_hostile_text_stays_text_fits_a_phone_and_fetches_nothing(server, browser):
    address, asked = server
    expected, requests, alerts = write_hostile_pages(address), [], []
    browser.on("request", lambda request: requests.append(request.url))
    browser.on("dialog", lambda dialog: (alerts.append(dialog.message), dialog.dismiss()))
    pages = [Path("out", name).absolute().as_uri() for name in ("ab2013.html", "dossier.html")]
    for page in pages:
        browser.goto(page)
        assert not browser.locator("script, img, [src], [href]:not([href^='#'])").count()
        for media, width in ("print", 640), ("screen", 1280), ("screen", 500), ("screen", 320):
            browser.emulate_media(media=media)
            browser.set_viewport_size({"width": width, "height": 700})
            assert browser.evaluate(OVERFLOWING) == [], (page, width)
            assert browser.evaluate("document.documentElement.scrollWidth") <= width
    shown = browser.inner_text("body")
    assert [text for text in expected if text not in shown] == []
    assert not {"\u202e", "\u2066"} & set(shown + browser.title())
    assert (requests, alerts) == (pages, [])

    # Even markup that did get in could neither run nor fetch. Without the policy, it does both.
    markup = f"<img src={address}/picture><script>alert('ran')</script></body>"
    page = Path("out/dossier.html").read_text("utf-8").replace("</body>", markup)
    for text, is_guarded in (page, True), (page.replace("Content-Security", "No"), False):
        Path("edited.html").write_text(text, "utf-8")
        browser.goto(Path("edited.html").absolute().as_uri())
        assert (asked, alerts) == (([], []) if is_guarded else (["/picture"], ["ran"]))
