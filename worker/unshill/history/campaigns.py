"""Gather flags into the groups of copies and the bursts that they belong to."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from unshill.records import Verdict


@dataclass
class Campaign:
    """Its ids are kept as keys, in the order in which they came."""

    group_id: str
    reason: str = ""
    reviews: dict[str | int, None] = field(default_factory=dict)
    flagged: dict[str | int, None] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return self.group_id.partition("-")[0]

    def as_json(self) -> dict[str, object]:
        return {
            "group_id": self.group_id,
            "kind": self.kind,
            "size": len(self.reviews),
            "reason": self.reason,
            "review_ids": list(self.reviews),
            "flagged_ids": list(self.flagged),
        }


def find_campaigns(verdicts: Iterable[Verdict]) -> list[Campaign]:
    """Largest first. A group holds the related reviews too, which may have passed."""
    campaigns: dict[str, Campaign] = {}
    for verdict in verdicts:
        if verdict.group_id:
            campaign = campaigns.setdefault(verdict.group_id, Campaign(verdict.group_id))
            campaign.reviews |= dict.fromkeys([*(verdict.related or ()), verdict.review_id])
            campaign.flagged[verdict.review_id] = None
            campaign.reason = verdict.reasons[0].message if verdict.reasons else campaign.reason
    return sorted(campaigns.values(), key=lambda campaign: (-len(campaign.reviews), campaign.group_id))
