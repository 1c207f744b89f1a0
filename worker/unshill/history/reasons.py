"""Say in plain words what history holds against a review."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unshill.history.activity import USER
from unshill.history.features import LONGEST_WALK, sources
from unshill.history.groups import Group
from unshill.history.store import Observation
from unshill.records import Reason

type Known = dict[str, float]  # a review's features by name; NaN fails every comparison below

_BURST = 2  # earlier reviews in a day
_SURGE = 3


class Explanation(NamedTuple):
    """The reasons for one flag, and the first group that they name."""

    reasons: list[Reason]
    group: Group | None


def explain(known: Known, weighty: Sequence[str], observation: Observation, row: int) -> Explanation:
    """Copies and bursts are always told. `weighty` sources raised the score, and add their facts."""
    grouped = list(_groups(known, observation, row))
    reasons = [
        Reason(code=code, message=message, evidence=list(map(str, group.related)))
        for code, message, group in grouped
    ]
    for source in weighty:
        facts = [*_labels(known, source), *_FACTS.get(source, _link)(known, source)]
        reasons += [Reason(code=code, message=message, evidence=[]) for code, message in facts]
    return Explanation(reasons, grouped[0][2] if grouped else None)


def vague_reason() -> Reason:
    message = "The history of this account and product is like that of deceptive reviews."
    return Reason(code="unusual_history", message=message, evidence=[])


def _groups(known: Known, observation: Observation, row: int) -> Iterator[tuple[str, str, Group]]:
    if known["copies"] > 0 and (group := observation.copy_group(row)).related:
        more = f" and {len(group.related) - 1} more" if len(group.related) > 1 else ""
        yield "copy", f"Nearly the same text as review {group.related[0]}{more}.", group
    for column, source in enumerate(sources(observation.links), USER):
        day, hour, surge = (known.get(f"{source}_{name}", 0) for name in ("day", "hour", "surge"))
        # A popular product has many reviews every day.
        if day >= _BURST and (source != "product" or surge >= _SURGE):
            count, span = (hour, "an hour") if 2 * hour >= day else (day, "a day")
            kind = source.partition(":")[0].replace("user", "account")
            message = f"{_count(count + 1)} reviews {_of(source)} in {span}"
            if source == "product":
                message += f", about {surge:.0f} times its usual rate"
            yield f"{kind}_burst", f"{message}.", observation.burst_group(row, column, kind)


def _labels(known: Known, source: str) -> Iterator[tuple[str, str]]:
    count = known.get(f"{source}_deceptive", 0)
    if count > 0 and (source == "user" or known[f"{source}_deceptive_share"] >= 0.1):
        of_all = f"{count:.0f} of the last {known[f'{source}_reviews']:.0f} reviews {_of(source)}"
        yield "earlier_deceptive", f"Moderators found {of_all} deceptive."


def _user(known: Known, _: str) -> Iterator[tuple[str, str]]:
    reviews, days = known["user_reviews"], known["user_days_active"]
    if reviews == 0:
        yield "first_review", "The first review seen from this account."
    elif days < 7 and known["user_new"] > 0:
        when = "within the last day" if days < 1 else "within the last week"
        yield "new_account", f"This account's first review was {when}."
    if reviews >= 2 and known["user_extreme"] == 1:
        yield "extreme_ratings", f"The last {reviews:.0f} ratings from this account were all extreme."


def _product(known: Known, _: str) -> Iterator[tuple[str, str]]:
    if known["product_reviews"] >= 3 and abs(known["product_distance"]) >= 1.5:
        rating, mean = known["rating"], known["product_mean"]
        yield "far_from_mean", f"Rated {rating:g}, where the product's recent mean is {mean:.1f}."
    if known["product_reviews"] >= 5 and known["product_new_lately"] >= 0.6:
        share = known["product_new_lately"]
        yield "first_timers", f"{share:.0%} of this product's latest reviews are by first-time reviewers."
    elif known["product_reviews"] >= 5 and known["product_new_agreeing"] >= 0.6:
        yield "first_timers", "Most who gave this product this rating were first-time reviewers."
    if abs(swing := known["product_swing"]) >= 0.75:
        way = "risen" if swing > 0 else "fallen"
        yield "rating_swing", f"This product's rating has lately {way} by {abs(swing):.1f}."
    if known["product_rank"] < 5:
        yield "few_reviews", f"Only review number {known['product_rank'] + 1:.0f} seen of this product."


def _purchase(known: Known, _: str) -> Iterator[tuple[str, str]]:
    if known["verified"] == 0:
        yield "unverified", "The purchase is not verified."


def _link(known: Known, source: str) -> Iterator[tuple[str, str]]:
    if (new := known[f"{source}_new"] * known[f"{source}_reviews"]) >= 1.5:
        yield "shared_link", f"{_count(round(new))} other accounts wrote their first review {_of(source)}."


def _of(source: str) -> str:
    phrases = {"user": "from this account", "product": "of this product"}
    return phrases.get(source, f"with this {source.removeprefix('link:')}")


def _count(count: float) -> str:
    return f"Over {LONGEST_WALK}" if count > LONGEST_WALK else f"{count:.0f}"


_FACTS = {"user": _user, "product": _product, "purchase": _purchase}
