"""What a bundle is, how well it did and where it must not be used, for people."""

from unshill.manifest import HeldOut, HistoryRecipe, Manifest

_LIMITS = """\
- A flag is a lead for a moderator, not proof that a review is fake.
- The model knows the site, period and languages of its training reviews. Anywhere else the false-flag rate
  does not hold until `unshill calibrate` has been run, and it may catch very little.
- It has learnt its labels, with their mistakes and biases.
- The vocabulary holds every word that two or more training reviews share, names included."""
_STARTER = (
    "This is a starter bundle. It learnt from no labels and flags only copies and bursts, so its accuracy is "
    "unknown. Its score ranks reviews, and is not a probability."
)
_RULES = {
    "copies": "earlier copies of the text",
    "surge": "times the usual reviews in a day",
    "hour": "earlier reviews in an hour",
    "day": "earlier reviews in a day",
}


def held_out_figures(held_out: HeldOut) -> dict[str, str]:
    return {
        "Reviews": f"{held_out.reviews:,}, of which {held_out.deceptive:,} deceptive",
        "Not judged": f"{held_out.abstained:,}",
        "AUC": f"{held_out.auc:.3f}",
        **{f"AUC of {name} alone": f"{auc:.3f}" for name, auc in held_out.signal_auc.items()},
        "Average precision": f"{held_out.average_precision:.3f}",
        "Accuracy at a score of 0.5": f"{held_out.accuracy:.1%}",
        "Deceptive reviews flagged": f"{held_out.recall:.1%}",
        "Truthful reviews flagged": f"{held_out.false_flag_rate:.2%}",
    }


def threshold_figures(manifest: Manifest) -> dict[str, str]:
    """The overall threshold, and those that are stricter."""
    thresholds = manifest.thresholds
    return {"Threshold": f"{thresholds.overall:.4f}"} | {
        f"Threshold for {kind} {ascii(name[:20]) if name else 'not given'}": f"{value:.4f}"
        for kind, by_group in (("rating", thresholds.by_rating), ("language", thresholds.by_language))
        for name, value in by_group.items()
        if value > thresholds.overall
    }


def rule_figures(history: HistoryRecipe) -> dict[str, str]:
    return {
        ascii(name)[1:-1]: f"{least:g} {_RULES[name.rpartition('_')[2]]}"
        for name, least in history.rules.items()
    }


def model_card(manifest: Manifest) -> str:
    calibration = manifest.calibration
    origin = (
        f" They replace those of bundle {calibration.calibrated_from}." if calibration.calibrated_from else ""
    )
    sections = [
        f"# Unshill bundle {manifest.name}",
        f"Flags deceptive reviews from the signals {', '.join(manifest.signals)}. "
        f"Trained on {manifest.training_reviews:,} reviews.",
        *_held_out_section(manifest.held_out),
        "## Thresholds",
        f"Set for a rate of {100 * calibration.false_flag_rate:.3g}% on {calibration.basis}.{origin}",
        *(f"**Warning.** {_as_text(warning)}" for warning in calibration.warnings),
        _table(threshold_figures(manifest)),
        *_history_section(manifest.history),
        "## Limits",
        _LIMITS,
        "## Settings",
        _table({name: str(value) for name, value in manifest.settings.items()}),
    ]
    return "\n\n".join(sections) + "\n"


def _held_out_section(held_out: HeldOut | None) -> list[str]:
    if not held_out:
        return [_STARTER]
    return [
        "## Held-out figures",
        "Each review was scored by signals that had seen neither it nor a copy of it. The combiner and the "
        "thresholds of training were fitted on these same scores, so confirm them with `unshill evaluate`.",
        _table(held_out_figures(held_out)),
    ]


def _history_section(history: HistoryRecipe | None) -> list[str]:
    if not history:
        return []
    return [
        "## History",
        "A worker needs the history topics and key for this bundle. These are flagged by rule:",
        _table(rule_figures(history)),
    ]


def _table(rows: dict[str, str]) -> str:
    return "\n".join(["| | |", "|---|---|", *(f"| {_as_text(a)} | {_as_text(b)} |" for a, b in rows.items())])


def _as_text(value: str) -> str:
    """A language tag comes from a review, so it must not become markup."""
    return value.translate({ord(mark): f"\\{mark}" for mark in "\\`*[]<>|&"})
