"""Joining labels, keeping rows, and erasing them."""

import gzip
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from unshill.files import read_labelled
from unshill.store.erasure import erase_reviewers
from unshill.store.files import ConflictError, Files, StoreError
from unshill.store.rows import Case, JoinedCase
from unshill.stream.labels import Ruling
from unshill_training.retraining.arrivals import Arrivals
from unshill_training.retraining.ledger import Ledger


def day(number):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(number)


def case(review_id, **fields):
    usual = {"text": f"text of {review_id}", "origin": "flag", "seen_at": day(0), "sampling_probability": 1}
    return Case(review_id=review_id, **usual | fields)


def exported(review_id, **fields):
    usual = {"origin": "export", "sampling_probability": None, "label": "deceptive", "labelled_at": day(1)}
    return JoinedCase(**vars(case(review_id)) | usual | {"joined_at": day(1)} | fields)


def ledger(store, today):
    return Ledger(store, day(today), wait=timedelta(180), kept=timedelta(730))


def collect(store, today, **arrivals):
    return ledger(store, today).collect(Arrivals(**arrivals))


def labels(collected):
    return {row.text: row.label for row in collected.rows}


def everything_in(store):
    paths = (path for path in store.folder.rglob("*") if path.is_file())
    return b"".join(gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in paths)


def test_a_label_months_late_finds_its_flag_with_the_features_of_that_moment(any_store):
    collect(any_store, 0, cases=[case(7, history={"user_reviews": 3}), case(8)])
    collected = collect(any_store, 150, rulings=[Ruling("7", "deceptive", day(149))])
    assert [(row.review_id, row.history, row.label) for row in collected.rows] == [
        (7, {"user_reviews": 3}, "deceptive")
    ]
    assert collected.labelled_shares == {"flag": 0.5}


def test_unlabelled_cases_expire_long_before_labelled_rows(store):
    collect(store, 0, cases=[case("a"), case("b")], rulings=[Ruling("a", "truthful", day(0))])
    collect(store, 182)
    assert b"text of b" not in everything_in(store)
    late = collect(
        store, 183, rulings=[Ruling("b", "deceptive", day(183)), Ruling("a", "deceptive", day(183))]
    )
    assert (labels(late), late.counts.unmatched) == ({"text of a": "deceptive"}, 1)
    assert collect(store, 1000).rows == []
    assert b"text of" not in everything_in(store)


def test_a_label_that_matches_nothing_is_counted_and_waits(store):
    assert collect(store, 0, rulings=[Ruling("a", "deceptive", day(0))] * 2).counts.unmatched == 1
    collected = collect(store, 1, cases=[case("a")])
    assert (labels(collected), collected.counts.unmatched) == ({"text of a": "deceptive"}, 0)


def test_the_latest_label_wins_and_only_a_change_is_new(store):
    first = ledger(store, 3)
    first.collect(Arrivals([Ruling("a", "truthful", day(2)), Ruling("a", "deceptive", day(1))], [case("a")]))
    first.mark_trained()
    again = collect(store, 4, rulings=[Ruling("a", "deceptive", day(1)), Ruling("a", "truthful", day(4))])
    assert (labels(again), again.counts.new) == ({"text of a": "truthful"}, 0)
    changed = collect(store, 5, rulings=[Ruling("a", "deceptive", day(5))])
    assert (labels(changed), changed.counts.new) == ({"text of a": "deceptive"}, 1)


def test_a_label_belongs_to_the_edit_that_the_moderator_saw(store):
    edits = [case("a", text="before"), case("a", text="after", seen_at=day(2))]
    assert labels(collect(store, 3, cases=edits, rulings=[Ruling("a", "deceptive", day(1))])) == {
        "before": "deceptive"
    }
    assert labels(collect(store, 4, rulings=[Ruling("a", "truthful", day(3))])) == {
        "before": "deceptive",
        "after": "truthful",
    }


def test_an_export_labels_a_stored_case_but_not_a_stranger_with_its_id(store):
    collect(store, 0, cases=[case(1, origin="audit", sampling_probability=0.01), case(2)])
    rows = collect(store, 1, exported=[exported("1"), exported("2", text="another site's second row")]).rows
    assert {row.text: (row.origin, row.sampling_probability) for row in rows} == {
        "text of 1": ("audit", 0.01),
        "another site's second row": ("export", None),
    }
    collected = collect(store, 2, rulings=[Ruling("2", "truthful", day(2))])
    assert labels(collected).items() >= {
        ("another site's second row", "deceptive"),
        ("text of 2", "truthful"),
    }


def test_the_joined_rows_are_a_file_that_train_and_evaluate_read(store):
    rulings = [Ruling("a", "truthful", day(1)), Ruling("b", "deceptive", day(1))]
    collect(store, 1, cases=[case("a", rating=4), case("b", rating=1)], rulings=rulings)
    rows = read_labelled(list((store.folder / "rows/joined").iterdir()))
    assert [(row.text, row.rating, row.label) for row in rows] == [
        ("text of a", 4, "truthful"),
        ("text of b", 1, "deceptive"),
    ]


class Crashing(Files):
    """Fails instead of making one change, and every later one."""

    def __init__(self, location, changes):
        super().__init__(location)
        for name in ("write", "create", "delete"):
            setattr(self, name, self._counted(getattr(self, name)))
        self.left = changes

    def _counted(self, change):
        def counted(*arguments):
            self.left -= 1
            if self.left < 0:
                raise StoreError("crashed")
            change(*arguments)

        return counted


def test_a_crash_at_any_write_loses_and_doubles_nothing(tmp_path):
    def run(store, today, names):
        """Reads from the bookmark on, as from a topic."""
        own = ledger(store, today)
        unread = names[own.bookmark.offsets.get("topic", {}).get(0, 0) :]
        rulings = [Ruling(name, "deceptive", day(0)) for name in unread]
        return own.collect(Arrivals(rulings, map(case, unread), offsets={"topic": {0: len(names)}}))

    for changes in count():
        store = Files(tmp_path / str(changes))
        run(store, 1, "ab")
        try:
            run(Crashing(store.location, changes), 2, "abcd")
        except StoreError:
            collected = run(store, 3, "abcde")
            assert [row.review_id for row in collected.rows] == list("abcde")
            assert (collected.counts.new, collected.labelled_shares) == (5, {"flag": 1})
        else:
            break
    assert changes >= 4


def test_of_two_runs_at_once_the_second_fails_and_moves_no_offset(store):
    one, other = ledger(store, 1), ledger(store, 1)
    one.collect(Arrivals(exported=[exported("a")]))
    with pytest.raises(ConflictError):
        other.collect(Arrivals(exported=[exported("b")], offsets={"topic": {0: 9}}))
    assert ledger(store, 2).bookmark.offsets == {}


def test_a_damaged_file_of_rows_is_named(store):
    collect(store, 1, exported=[exported("a")])
    store.write("rows/joined/00000001.jsonl.gz", store.read("rows/joined/00000001.jsonl.gz")[:-20])
    with pytest.raises(StoreError, match=r"00000001\.jsonl\.gz is damaged"):
        collect(store, 2)


def test_an_erased_reviewer_is_gone_and_does_not_come_back(store, unshill):
    theirs = [case(name, user_id=4711, text=f"private {name}") for name in "ab"]
    rulings = [Ruling(name, "truthful", day(1)) for name in "ac"]
    collect(store, 1, cases=[*theirs, case("c", user_id="bob")], rulings=rulings)
    assert unshill("erase", 4711, "--store", store.location).exit_code == 2  # A mistyped store must not pass.
    store.write("pointer/00000001.json", b"")
    store.write(f"rows/joined/.{'0' * 32}", b"private, in the draft of a killed job")
    assert "Erased 2 reviews" in unshill("erase", 4711, "--store", store.location).stdout
    assert b"private" not in everything_in(store)

    again = collect(
        store, 2, cases=theirs, rulings=rulings, exported=[exported("d", user_id=4711, text="private")]
    )
    assert labels(again) == {"text of c": "truthful"}
    assert b"private" not in everything_in(store)
    assert b"4711" not in everything_in(store)


def test_an_erasure_during_a_run_reaches_what_that_run_writes(store):
    def cases():
        yield case("a", user_id="ann", text="private")
        erase_reviewers(store, ["ann"])

    assert collect(store, 1, cases=cases(), rulings=[Ruling("a", "truthful", day(1))]).rows == []
    assert b"private" not in everything_in(store)
