"""From no labels to a second model and back, with two real workers on Apache Kafka."""

import json
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta
from itertools import count
from random import Random

import pytest

from tests.support.kafka_broker import wait_for
from tests.support.kafka_worker import WorkerProcess
from tests.support.review_site import START
from unshill.demo.sample import sample_reviews
from unshill.records import Review
from unshill.store.pointer import read_pointer
from unshill.store.report import read_report
from unshill_training.history.starter import train_starter
from unshill_training.settings import TrainingSettings

# Every later model inherits these.
TINY = TrainingSettings(word_vectors="none", folds=3, sweeps=10, trees=10, epochs=1, false_flag_rate=0.03)
ADVERT = " Use my voucher code on telegram for cashback."


class Site:
    """Posts reviews, knows which are deceptive, and reads what the workers made of them."""

    def __init__(self, topics):
        self.topics, self.truth = topics, {}
        self._random, self._seeds = Random(0), count(20)

    def write(self, size, adverts=False):
        """With `adverts`, a third of the honest-sounding reviews are a new kind of spam."""
        reviews = []
        for row in sample_reviews(size, next(self._seeds)):
            is_advert = adverts and row.label == "truthful" and self._random.random() < 1 / 3
            self.truth[row.review_id] = "deceptive" if is_advert else row.label
            reviews.append(
                {
                    "review_id": row.review_id,
                    "text": row.text + ADVERT * is_advert,
                    "user_id": self._random.randrange(3000),
                    "product_id": self._random.randrange(1, 200),
                    "created_at": (START + timedelta(hours=len(self.truth))).isoformat(),
                }
            )
        return reviews

    def post(self, reviews, partition):
        """All on one partition, so that history sees them in order. Return their verdicts."""
        self.topics.send(*reviews, partition=partition)
        self.topics.wait_until_consumed()
        verdicts = {verdict["review_id"]: verdict for verdict in self.read(f"{self.topics.group}.verdicts")}
        return [verdicts[review["review_id"]] for review in reviews]

    def read(self, topic):
        return [json.loads(record.value) for record in self.topics.read(topic)]

    def moderate(self, shuffle=False):
        """Label the flags and the audit rows, and nothing else."""
        ids = sorted(
            row["review_id"] for row in self.read(self.topics.flagged) + self.read(self.topics.audit)
        )
        labels = [self.truth[review_id] for review_id in ids]
        if shuffle:
            self._random.shuffle(labels)
        messages = ({"review_id": own, "label": label} for own, label in zip(ids, labels, strict=True))
        self.topics.send(*messages, topic=self.topics.labels)
        return len(ids)

    def flagged_share(self, reviews, verdicts, kind):
        kinds = [
            "advert" if ADVERT in review["text"] else self.truth[review["review_id"]] for review in reviews
        ]
        own = [
            verdict["decision"] == "flag" for verdict, its in zip(verdicts, kinds, strict=True) if its == kind
        ]
        return sum(own) / len(own)


@pytest.fixture
def env(topics, store, tmp_path):
    (tmp_path / "key").write_text("a made-up key for the history")
    return topics.env | {
        "UNSHILL_MODEL": store.location,
        "UNSHILL_MODEL_POLL_SECONDS": 0.2,
        "UNSHILL_AUDIT_RATE": 0.5,
        "UNSHILL_VERDICTS_TOPIC": f"{topics.group}.verdicts",
        "UNSHILL_ACTIVITY_TOPIC": f"{topics.group}.activity",
        "UNSHILL_SNAPSHOT_TOPIC": f"{topics.group}.snapshots",
        "UNSHILL_HISTORY": "true",
        "UNSHILL_HISTORY_KEY_FILE": tmp_path / "key",
        "UNSHILL_SESSION_TIMEOUT_SECONDS": 60,
        "UNSHILL_TRANSACTION_TIMEOUT_SECONDS": 60,
        "UNSHILL_CONNECT_TIMEOUT_SECONDS": 60,
    }


def test_a_site_goes_from_no_labels_to_its_own_models_and_back(topics, store, env, unshill, tmp_path):
    def run(*arguments):
        result = unshill(*arguments, env=env)
        assert result.exit_code == 0, result.output
        return result.stdout

    def switched():
        name = read_pointer(store).lineage[0]
        wait_for(lambda: all(each.metric("unshill_model_info", model=name) for each in workers), "the switch")
        return name

    def assignments():
        return [sum(line["message"] == "assigned" for line in each.log()) for each in workers]

    site = Site(topics)
    train_starter([Review(**review) for review in site.write(400)], tmp_path / "starter", TINY)
    site.truth = dict.fromkeys(site.truth)  # They only mark the time that has passed.
    run("promote", tmp_path / "starter")
    run("create-topics", "--partitions", 2)
    with ExitStack() as stack:
        workers = [stack.enter_context(WorkerProcess(env, tmp_path / f"{name}.log")) for name in "ab"]
        for worker in workers:
            worker.wait_ready()
        wait_for(
            lambda: all(each.metric("unshill_assigned_partitions") == 1 for each in workers), "the group"
        )
        starter, assigned = switched(), assignments()

        # The starter bundle knows only copies and bursts.
        reviews = site.write(900)
        ring = [review for review in reviews if site.truth[review["review_id"]] == "deceptive"][:8]
        for review in ring:
            review["text"] = max((review["text"] for review in ring), key=len)
        verdicts = site.post(reviews, partition=0)
        assert verdicts[reviews.index(ring[-1])]["decision"] == "flag"
        assert site.flagged_share(reviews, verdicts, "deceptive") < 0.1
        assert "Nothing to do" in run("retrain")

        labelled = site.moderate()
        assert "Promoted" in run("retrain")
        first = switched()
        reviews = site.write(900, adverts=True)
        verdicts = site.post(reviews, partition=1)
        assert site.flagged_share(reviews, verdicts, "deceptive") > 0.3
        assert site.flagged_share(reviews, verdicts, "advert") < 0.15

        assert site.moderate() > labelled
        assert "Promoted" in run("retrain")
        second = switched()
        reviews = site.write(600, adverts=True)
        verdicts = site.post(reviews, partition=0)
        assert site.flagged_share(reviews, verdicts, "advert") > 0.6
        assert site.flagged_share(reviews, verdicts, "truthful") < 2 * TINY.false_flag_rate

        labelled = site.moderate(shuffle=True)
        assert "Refused" in run("retrain")
        assert (read_pointer(store).lineage, read_report(store).labels.joined) == (
            [second, first, starter],
            labelled,
        )
        wait_for(lambda: workers[0].metric("unshill_retrain_outcome", outcome="refused"), "the report")
        assert workers[0].metric("unshill_retrain_labels", kind="joined") == labelled

        run("rollback")
        assert switched() == first
        site.post(site.write(100), partition=1)
        assert assignments() == assigned
        assert [each.metric("unshill_model_swaps_total") for each in workers] == [3, 3]
        assert [each.stop() for each in workers] == [0, 0]

    verdicts = site.read(env["UNSHILL_VERDICTS_TOPIC"])
    assert sorted(each["review_id"] for each in verdicts) == sorted(filter(site.truth.get, site.truth))
    assert Counter(each["model"] for each in verdicts) == {starter: 900, first: 1000, second: 600}
    flagged = sorted(each["review_id"] for each in verdicts if each["decision"] == "flag")
    assert sorted(each["review_id"] for each in site.read(topics.flagged)) == flagged
    assert topics.read(topics.dead_letter) == []
