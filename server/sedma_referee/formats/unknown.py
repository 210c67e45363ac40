"""The format of a records file that does not say how its tournament was organised."""

from .model import Pairing
from .scheduler import Criteria, Scheduler


class UnknownFormat(Scheduler):
    """Any pairings are accepted, and the entrants are ranked by rating."""

    is_known = False
    has_pairing_secrets = True

    def pairings(self) -> list[Pairing]:
        return [played.pairing for played in self.stored.values()]

    def finished(self) -> bool:
        return True

    def criteria(self) -> Criteria:
        return self.by_rating(played.tally for played in self.stored.values())

    def reasons(self, *, is_only_stage: bool) -> dict[str, str]:
        return dict.fromkeys(self.entrants, "rating, for lack of the format")
