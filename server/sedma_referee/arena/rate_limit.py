"""How often each entrant may do something that costs the server work."""

from __future__ import annotations

from collections import defaultdict, deque


class RateLimit:
    """At most `most` times in any `period_s`, for each name. Refused tries do not count."""

    def __init__(self, most: int, period_s: float) -> None:
        self._most, self._period_s = most, period_s
        self._times: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=most))

    def allows(self, name: str, now: float) -> bool:
        times = self._times[name]
        if len(times) == self._most and now - times[0] < self._period_s:
            return False
        times.append(now)
        return True
