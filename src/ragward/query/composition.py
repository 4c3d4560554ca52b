"""Which checked segments are ready to leave: a heading or a lead-in goes only with a claim."""

from ragward.enforcement.gate import Checked
from ragward.guards.faithfulness.markup import bullet, plain
from ragward.guards.faithfulness.verdicts import Evidence, Verdict


class Composition:
    """Failed segments are passed on too, for the paragraphs that they end."""

    def __init__(self) -> None:
        self._waiting: list[Checked] = []
        self._quoted: set[Evidence] = set()  # what the reader has word for word already
        self._last: Verdict | None = None
        self._last_failed = self._has_claim = False

    def add(self, checked: Checked) -> list[Checked]:
        verdict, last, self._last = checked.verdict, self._last, checked.verdict
        if last and _repeats(verdict, last):
            return []
        stand_in = None if checked.may_leave else checked.stand_in
        if stand_in and not self._quoted.issuperset(stand_in.verdict.evidence):
            checked, verdict = stand_in, stand_in.verdict
        if verdict.reason == "quoted":
            self._quoted.update(verdict.evidence)
        if not checked.may_leave or not verdict.text.strip():
            self._last_failed |= not checked.may_leave
            self._waiting.append(checked)
            return []
        waits = not states_something(verdict)
        if self._last_failed and waits:  # what they introduced is gone
            self._waiting = [it for it in self._waiting if not it.may_leave]
        self._last_failed = False
        self._waiting.append(checked)
        if waits:
            return []
        ready, self._waiting, self._has_claim = self._waiting, [], True
        return ready

    def finish(self) -> list[Checked]:
        """Closing remarks, such as what the sources do not say."""
        has_claim = self._has_claim or any(it.may_leave and it.verdict.is_claim for it in self._waiting)
        kept = [it for it in self._waiting if it.verdict.is_claim or not _leads_in(it.verdict)]
        return kept if has_claim and not self._last_failed else []


def states_something(verdict: Verdict) -> bool:
    return verdict.is_claim and not _leads_in(verdict)


def _repeats(verdict: Verdict, last: Verdict) -> bool:
    """A model can loop on one sentence until its tokens run out. Table rows may repeat."""
    alike = (verdict.supported, verdict.text.strip()) == (last.supported, last.text.strip())
    return alike and verdict.is_claim and not verdict.text.lstrip().startswith("|")


def _leads_in(verdict: Verdict) -> bool:
    return plain(verdict.text).endswith(":") and not bullet(verdict.text)
