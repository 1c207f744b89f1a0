"""The process round the loop: logs, signals, the metrics port and the model."""

import gc
import logging
import signal
from threading import Event, Thread

from unshill.errors import UnshillError
from unshill.logs import configure_logs
from unshill.stream.clients import Clients
from unshill.stream.health import Health, serving
from unshill.stream.metrics import Metrics
from unshill.stream.models import Models
from unshill.stream.settings import WorkerSettings
from unshill.stream.worker import Worker

log = logging.getLogger(__name__)


def run_service(settings: WorkerSettings) -> int:
    """Run one worker until SIGTERM or SIGINT, and return the exit code. A failure is the log's last line."""
    configure_logs(settings.log_level)
    try:
        _serve(settings)
    except UnshillError as error:
        log.error("%s", error)
        return error.exit_code
    log.info("stopped")
    return 0


def _serve(settings: WorkerSettings) -> None:
    metrics, health, stopping = Metrics(), Health(settings.stall_seconds), Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From another thread, because the one that a handler interrupts may hold the event's lock.
        signal.signal(number, lambda *_: Thread(target=stopping.set).start())
    with serving(settings.metrics_host, settings.metrics_port, health, metrics.registry) as port:
        log.info("serving metrics", extra={"port": port})
        models = Models(settings.model, metrics)
        gc.freeze()  # Or else each full collection walks all of numba, in the middle of a batch.
        if not stopping.is_set():
            worker = Worker(settings, Clients(settings), models.latest, metrics, health)
            models.watch(settings.model_poll_seconds, stopping, worker.offer)
            worker.run(stopping)
