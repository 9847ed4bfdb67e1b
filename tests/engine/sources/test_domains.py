from pathlib import Path
from random import Random

import pyarrow as pa
from publicsuffixlist import PSLFILE, PublicSuffixList

from attestrum_engine.labels.urls import in_ascii, registered_domain
from attestrum_engine.sources.labelling.domains import domains_of

LABELS = ["a", "WWW", "www", "co", "uk", "com", "ck", "1", "255", "", "*", "!www", "é", "_x", "-"]


def test_many_hosts_at_once_get_the_domains_that_each_gets_alone():
    random = Random(0)
    lines = Path(PSLFILE).read_text(encoding="utf-8").splitlines()
    rules = [line.lstrip("!*.") for line in lines if line and not line.startswith("//")]
    rules += [in_ascii(rule) for rule in rules if not rule.isascii() and in_ascii(rule)]
    hosts = [prefix + rule for rule in rules for prefix in ("", "a.", "b.A.")]
    hosts += [".".join(random.choices(LABELS, k=random.randint(1, 4))) or "a" for _ in range(9000)]
    found = domains_of(pa.array([*(f"https://{host}/p" for host in hosts), "no URL", None]))
    assert found.to_pylist() == [*map(registered_domain, hosts), None, None]


def test_every_rule_gives_the_domain_that_the_whole_list_does():
    whole, lines = PublicSuffixList(), Path(PSLFILE).read_text(encoding="utf-8").splitlines()
    rules = [line.lstrip("!*.") for line in lines if line and not line.startswith("//")]
    hosts = [f"a.b.{rule}" for rule in filter(None, map(in_ascii, rules))]
    for host in [*hosts, *(host.upper() for host in hosts if "xn--" in host)]:
        assert registered_domain(host) == whole.privatesuffix(host)
