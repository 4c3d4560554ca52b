"""Failed sign-ins, recorded so that a stranger cannot fill the log."""

import threading
from collections import Counter
from collections.abc import Callable

from ragward.audit.events import Event, new_request_id

RECORDS_PER_WINDOW = 20
_WINDOW_SECONDS = 60
_MAX_REASONS = 20


class FailedSignIns:
    """The first few of each minute get a record each. The rest are counted in one, when the minute ends."""

    def __init__(self, record: Callable[[Event], object]) -> None:
        self._record = record
        self._lock = threading.Lock()
        self._window: threading.Timer | None = None
        self._recorded = 0
        self._counted: Counter[str] = Counter()

    def add(self, reason: str, request_id: str) -> None:
        reason = reason[:200]
        with self._lock:
            if self._window is None:
                self._window = threading.Timer(_WINDOW_SECONDS, self.end_window)
                self._window.daemon = True
                self._window.start()
            if self._recorded < RECORDS_PER_WINDOW:
                self._recorded += 1
                self._record(_event(request_id, {reason: 1}))
            else:
                has_room = reason in self._counted or len(self._counted) < _MAX_REASONS
                self._counted[reason if has_room else "other"] += 1

    def end_window(self) -> None:
        with self._lock:
            if self._window:
                self._window.cancel()
            if self._counted:
                self._record(_event(new_request_id(), dict(self._counted)))
            self._window, self._recorded, self._counted = None, 0, Counter()


def _event(request_id: str, reasons: dict[str, int]) -> Event:
    facts = {"attempts": sum(reasons.values()), "reasons": reasons}
    return Event("failed_sign_in", "anonymous", request_id, outcome="denied", facts=facts)
