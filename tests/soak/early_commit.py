"""A broken worker, which commits offsets as soon as it has polled them. The harness must catch it."""

import time

from unshill.cli import main
from unshill.stream.session import Session

poll = Session.poll


def poll_and_commit(session):
    if batch := poll(session):
        session._consumer.commit(batch.offsets)
        time.sleep(0.3)  # As a slower model would, so that a kill is sure to land before the flags are out.
    return batch


if __name__ == "__main__":
    Session.poll = poll_and_commit
    main()
