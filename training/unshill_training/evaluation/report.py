"""One HTML page with everything in it: no script, and nothing fetched."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from unshill_training.evaluation.charts import charts
from unshill_training.evaluation.outcomes import Outcomes
from unshill_training.evaluation.summary import Summary
from unshill_training.evaluation.tables import LEGEND, headline, tables


def html_report(summary: Summary, outcomes: Outcomes) -> str:
    """Unlike the summary, the page quotes reviews: the worst mistakes."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html.jinja").render(
        summary=summary,
        headline=headline(summary),
        legend=LEGEND,
        tables=tables(summary),
        charts=charts(outcomes),
        topics=outcomes.topics,
        mistakes=outcomes.mistakes,
    )
