"""What is looked for, in the order of the list. Each topic is a filter."""

from collections.abc import Sequence
from dataclasses import dataclass

from attestrum_engine.filters.columns.content import PERSONAL_DATA
from attestrum_engine.filters.condition import Condition
from attestrum_engine.filters.terms import has_probe
from attestrum_engine.query.findings.kinds import USUAL
from attestrum_engine.query.scope import Counted, Scope, Step

LARGE_CLUSTER = 10

_WHERE = {kind.name: kind.where for kind in USUAL}


@dataclass(frozen=True)
class Topic:
    kind: str
    title: str
    """The title of its step in a scope."""
    condition: Condition
    of_one: str = ""
    of_several: str = ""
    """These two complete "1 document …" and "2 documents …"."""
    counted: Counted = "included"
    has_origin: bool = True

    def within(self, scope: Scope) -> Scope:
        return scope.counting(self.counted).narrowed(Step(self.title, self.condition))

    def fits(self, scope: Scope) -> bool:
        return scope.counted in ("all", self.counted)


def _topic(kind: str, title: str, sql: str, one: str, several: str) -> Topic:
    return Topic(kind, title, Condition.ours(sql), one, several)


LOST_OPT_OUT = _topic(
    "lost_opt_out",
    "lost opt-out",
    "lost_opt_out",
    "lost its opt-out, and is now trained on",
    "lost their opt-out, and are now trained on",
)
OPTED_OUT = _topic(
    "opted_out",
    "opted out",
    "opt_out",
    "is opted out, and is trained on",
    "are opted out, and are trained on",
)
ALSO_EXCLUDED = _topic(
    "also_excluded",
    "also excluded",
    "excluded_copies > 0",
    "is excluded, yet trained on as another copy",
    "are excluded, yet trained on as another copy",
)
NEAR_EXCLUDED = _topic(
    "near_excluded",
    "near copy of excluded text",
    "near_excluded",
    "trained on is a near copy of excluded text",
    "trained on are near copies of excluded text",
)
MORE_PERMISSIVE = _topic(
    "more_permissive",
    "more permissive licence",
    "more_permissive",
    "got a more permissive licence",
    "got a more permissive licence",
)
WRONG_LICENSE = _topic(
    "wrong_license",
    "text contradicts its licence",
    _WHERE["wrong_license"],
    "contradicts its licence label",
    "contradict their licence label",
)
SECRETS = _topic(
    "secrets",
    "holds a secret",
    _WHERE["secrets"],
    "holds a secret key or token",
    "hold a secret key or token",
)
PERSONAL = _topic(
    "personal_data",
    "holds personal data",
    " OR ".join(_WHERE[one.name] for one in PERSONAL_DATA if one.name != "secrets"),
    "holds personal data",
    "hold personal data",
)
CLUSTERED = _topic(
    "large_clusters",
    "in a large cluster",
    f"near_copies >= {LARGE_CLUSTER - 1}",
    f"is in a cluster of {LARGE_CLUSTER} or more near copies",
    f"are in clusters of {LARGE_CLUSTER} or more near copies",
)
WRONG_LANGUAGE = _topic(
    "wrong_language",
    "text contradicts its language",
    _WHERE["wrong_language"],
    "contradicts its language label",
    "contradict their language label",
)
LOST_BUT_EXCLUDED = Topic(
    "lost_opt_out_excluded",
    "lost opt-out",
    Condition.ours("lost_opt_out AND excluded_copies = copies"),
    "lost its opt-out, and is excluded",
    "lost their opt-out, and are excluded",
    counted="excluded",
)
LEAK = "leaked"
PARTLY_LEAKED = _topic(  # A question without its answer is often less than half of an item.
    "partly_leaked",
    "holds part of a test item",
    "overlap > 0 AND overlap < 0.5",
    "holds part of a test item, but less than half",
    "hold part of a test item, but less than half",
)


def ranked(files: Sequence[str]) -> list[Topic]:
    """Refusals first, then rights, test items, what people's documents hold, and quality."""
    leaks = [Topic(LEAK, f"holds an item of {file}", has_probe(file)) for file in files]
    if files:
        leaks.append(PARTLY_LEAKED)
    refusals = [LOST_OPT_OUT, OPTED_OUT, ALSO_EXCLUDED, NEAR_EXCLUDED]
    rest = [SECRETS, PERSONAL, CLUSTERED, WRONG_LANGUAGE, LOST_BUT_EXCLUDED]
    return [*refusals, MORE_PERMISSIVE, WRONG_LICENSE, *leaks, *rest]


NO_SIGNAL = Topic(
    "no_signal",
    "opt-out not recorded",
    Condition.ours("opt_out IS NULL"),
    "has no record of opt-out signals",
    "have no record of opt-out signals",
    has_origin=False,
)
UNRANKED_LICENSE = Topic(
    "unranked_license",
    "licence changed, can't tell how",
    Condition.ours("more_permissive IS NULL"),
    "changed from or to a licence with unknown terms",
    "changed from or to a licence with unknown terms",
    has_origin=False,
)
UNKNOWNS = [NO_SIGNAL, UNRANKED_LICENSE]
"""What the labels leave open. They are counted in the same pass."""

BY_PERSONAL_DATA = [
    Topic(one.name, one.title, Condition.ours(_WHERE[one.name]), has_origin=False)
    for one in PERSONAL_DATA
]
