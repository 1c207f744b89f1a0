"""The workers. The first is never killed or stopped, so that its memory can be watched for the whole run."""

from itertools import count

from tests.support.kafka_broker import wait_for
from tests.support.kafka_worker import WorkerProcess

# Short timeouts, so that a fault is over in seconds, and small batches, so that one lands in a transaction.
SESSION_SECONDS = TRANSACTION_SECONDS = 4
SETTINGS = {
    "UNSHILL_SESSION_TIMEOUT_SECONDS": SESSION_SECONDS,
    "UNSHILL_TRANSACTION_TIMEOUT_SECONDS": TRANSACTION_SECONDS,
    "UNSHILL_CONNECT_TIMEOUT_SECONDS": 60,
}


class Fleet:
    """A context manager. A worker that exits unasked, or says that it is stuck, fails the run."""

    def __init__(self, env, folder, module):
        self._env, self._folder, self._module = SETTINGS | env, folder, module
        self._numbers = count()
        self.workers = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()

    @property
    def veteran(self):
        return self.workers[0]

    def add(self):
        log = self._folder / f"worker-{next(self._numbers)}.log"
        self.workers.append(WorkerProcess(self._env, log, self._module))

    def kill(self, worker):
        self.workers.remove(worker)
        worker.kill()

    def stop(self, worker):
        self.workers.remove(worker)
        with worker:
            assert worker.stop() == 0, worker.log_path.read_text()[-3000:]

    def check_health(self):
        for worker in self.workers:
            assert worker.status("/healthz") != 503, f"{worker.log_path} is stuck"

    def wait_until_working(self):
        for worker in self.workers:
            worker.wait_ready()
            wait_for(lambda: worker.metric("unshill_assigned_partitions"), "an assignment", pause=0.5)  # noqa: B023
