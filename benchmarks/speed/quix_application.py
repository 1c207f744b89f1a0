"""Our `Scorer`, a message at a time in an exactly-once Quix Streams application. Prints as `plain_loop`."""

import sys
import time

from quixstreams import Application

from unshill import Scorer

servers, source, flagged, model, count = sys.argv[1:]
scorer, times = Scorer.load(model), []
application = Application(
    servers, consumer_group="quix", auto_offset_reset="earliest", processing_guarantee="exactly-once",
    loglevel="ERROR",
)  # fmt: skip


def flags(event: dict[str, object]) -> list[dict[str, object]]:
    [verdict] = scorer.score([event])
    times.append(time.process_time())
    if len(times) == int(count):
        application.stop()
    return [verdict.model_dump() | {"review": event}] if verdict.decision == "flag" else []


application.dataframe(application.topic(source)).apply(flags, expand=True).to_topic(
    application.topic(flagged)
)
application.run()
print((len(times) - 1) / (times[-1] - times[0]))
