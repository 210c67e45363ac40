"""The lead in game points for each deal: a ratio of two sums, with the pair as the unit."""

from typing import NamedTuple

MAX_DEAL_POINTS = 3
"""The most game points that one deal can give."""


class PointSums(NamedTuple):
    """Sums over observations, each of which is the first bot's lead after some number of deals."""

    observations: int = 0
    lead: int = 0
    deals: int = 0
    lead_squared: int = 0
    lead_times_deals: int = 0
    deals_squared: int = 0

    def plus(self, lead: int, deals: int) -> "PointSums":
        return PointSums(
            self.observations + 1,
            self.lead + lead,
            self.deals + deals,
            self.lead_squared + lead * lead,
            self.lead_times_deals + lead * deals,
            self.deals_squared + deals * deals,
        )

    @property
    def mean(self) -> float:
        return self.lead / max(self.deals, 1)

    @property
    def variance(self) -> float:
        """The variance of `mean`, by the delta method. It is never 0."""
        count, mean = self.observations, self.mean
        scatter = (
            self.lead_squared - 2 * mean * self.lead_times_deals + mean * mean * self.deals_squared
        )
        # Results that never varied have not shown that they cannot: allow for one whitewash,
        # which is worth about a game point for each deal, and two more for each leg's last deal.
        whitewash = self.deals / max(count, 1) + 2 * (MAX_DEAL_POINTS - 1)
        return max(scatter * count / max(count - 1, 1), whitewash**2) / max(self.deals, 1) ** 2
