import pytest

from unshill.errors import InputError
from unshill.files import FileOptions, read_labelled, read_partly_labelled


@pytest.fixture
def labels(write, notes):
    def labels(*cells, reader=read_labelled, **options):
        path = write("text,Label\n" + "".join(f"a,{cell}\n" for cell in cells))
        return [getattr(row, "label", None) for row in reader([path], FileOptions(**options), notes.append)]

    return labels


@pytest.mark.parametrize(
    "cells", [("deceptive", "truthful"), ("FAKE", " Real "), ("spam.", "ｇｅｎｕｉｎｅ")]
)
def test_words_that_say_what_they_mean_just_work(labels, cells):
    assert labels(*cells) == ["deceptive", "truthful"]


@pytest.mark.parametrize("cells", [("1", "0"), ("Y", "N"), ("-1", "1"), ("true", "false"), ("CG", "OR")])
def test_codes_are_never_guessed_and_work_either_way_round_once_named(labels, cells):
    with pytest.raises(InputError, match=r"line 2: unknown label .*--deceptive-label"):
        labels(*cells)
    assert labels(*cells, deceptive_labels=cells[:1]) == ["deceptive", "truthful"]
    assert labels(*cells, deceptive_labels=cells[1:]) == ["truthful", "deceptive"]


def test_a_code_is_the_same_in_any_spelling_and_its_meaning_is_told(labels, notes):
    assert labels("1.0", "0.0", "0", deceptive_labels=("1",)) == ["deceptive", "truthful", "truthful"]
    assert notes[-1] == "labels: '1' is deceptive, '0' is truthful"


@pytest.mark.parametrize(
    ("cells", "named"), [(("fake", "real", "unsure"), ()), (("Y", "N", "unsure"), ("Y",))]
)
def test_an_unknown_label_stops_even_when_bad_rows_are_skipped(labels, cells, named):
    with pytest.raises(InputError, match="line 4: unknown label 'unsure'"):
        labels(*cells, deceptive_labels=named, skip_bad_rows=True)


def test_a_mistyped_deceptive_label_does_not_make_everything_truthful(labels):
    with pytest.raises(InputError, match="unknown label"):
        labels("Y", "N", deceptive_labels=("yes",))


def test_several_values_can_be_named_for_each_class(labels):
    read = labels("Y", "YR", "N", "NR", deceptive_labels=("Y", "YR"), truthful_labels=("N", "NR"))
    assert read == ["deceptive", "deceptive", "truthful", "truthful"]


def test_a_row_with_no_label_stops_training_unless_it_is_skipped_aloud(labels, notes):
    with pytest.raises(InputError, match=r"(?s)1 of 2 rows.*--skip-bad-rows.*line 3: has no label"):
        labels("fake", "")
    assert labels("fake", "", skip_bad_rows=True) == ["deceptive"]
    assert any(note.startswith("skipped") and "line 3" in note for note in notes)


def test_labels_can_be_optional(labels):
    assert labels("fake", "", reader=read_partly_labelled) == ["deceptive", None]


@pytest.mark.parametrize(
    ("content", "message"),
    [("text,verdict\na,fake\n", "--column label=NAME"), ("text,label\n", "no reviews")],
)
def test_a_file_with_nothing_to_learn_from_says_why(write, content, message):
    with pytest.raises(InputError, match=message):
        read_labelled([write(content)])
