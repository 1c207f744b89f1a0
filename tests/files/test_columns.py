import json
from pathlib import Path

import pytest

from unshill.errors import InputError
from unshill.files import FileOptions, read_labelled, read_reviews
from unshill.files.columns import USUAL_NAMES
from unshill.records import Review

PROSE = "The room was small but the staff were kind to us all week"


def json_lines(*records):
    return "\n".join(map(json.dumps, records))


def test_usual_names_are_recognised_in_any_case_and_the_choice_is_told(read, notes):
    [review] = read("ReviewID, Review Text ,STARS,Reviewer-ID,ASIN,Colour\n007,Fine,4,u1,B01,red\n")
    assert review == Review(
        review_id="007", text="Fine", rating=4, user_id="u1", product_id="B01", Colour="red"
    )
    assert "text from 'Review Text'" in notes[0]
    assert "rating from 'STARS'" in notes[0]


def test_the_manual_lists_the_usual_names():
    manual = (Path(__file__).parents[2] / "docs/your-data.md").read_text(encoding="utf-8")
    for field, names in USUAL_NAMES.items():
        assert f"| `{field}` | `{'`, `'.join(names.split())}` |" in manual


def test_without_an_id_column_the_row_number_serves_and_counts_bad_rows(read, notes):
    first, _, third = read("body,stars\na,1\n\nb,many\nc,3\n")
    assert (first.review_id, third.review_id) == (1, 3)
    assert "review_id is the row number" in notes[0]


def test_row_numbers_of_several_files_do_not_collide(write):
    paths = [write("text,label\na,fake\n", name) for name in ("a.csv", "b.csv")]
    assert len({review.review_id for review in read_labelled(paths)}) == 2


def test_a_named_column_wins_and_the_one_it_displaces_is_kept(read):
    [review] = read("id,text,English\n1,Bien,Good\n", columns={"text": ("english",)})
    assert review == Review(review_id="1", text="Good", original_text="Bien")


def test_several_text_columns_are_joined(read):
    reviews = read("Pros,Cons\nQuiet,Small\n,Damp\n", columns={"text": ("Pros", "Cons")})
    assert [review.text for review in reviews] == ["Quiet\nSmall", "Damp"]


def test_a_field_can_be_left_out(read):
    [review] = read("text,rating\nFine,PG-13\n", columns={"rating": ()})
    assert review == Review(review_id=1, text="Fine", original_rating="PG-13")


def test_a_dotted_path_reaches_into_nested_json(read):
    [review] = read(json_lines({"after": {"body": "Fine"}}), "r.jsonl", columns={"text": ("after.body",)})
    assert review.text == "Fine"


def test_a_key_that_first_appears_late_is_still_recognised(read):
    reviews = read(json_lines(*[{"body": "a"}] * 1500, {"body": "b", "Stars": 2}), "r.jsonl")
    assert (reviews[0].rating, reviews[-1].rating) == (None, 2)


def test_other_fields_and_any_label_pass_through_untouched(read):
    record = {"review_id": 1, "text": "a", "label": "maybe", "items": [{"sku": "x"}], "note": " 007 "}
    [review] = read(json_lines(record), "r.jsonl")
    assert review.model_dump(exclude_unset=True) == record


def test_a_file_of_ids_alone_is_read_for_its_history(read, notes):
    assert read("user_id,product_id\nu,p\n") == [Review(review_id=1, user_id="u", product_id="p")]
    assert "there is no text" in notes[0]


@pytest.mark.parametrize("content", [f"user_id,Blurb\nu,{PROSE}\n", "Blurb,stars\nFine,4\n", "Blurb\nFine\n"])
def test_text_under_a_strange_name_is_asked_for(read, content):
    with pytest.raises(InputError, match=r"'Blurb'.*--column text=NAME"):
        read(content)


def test_a_named_column_that_is_missing_lists_those_there_are_without_escape_codes(read):
    with pytest.raises(InputError, match=r"no column 'Txet'. Its columns are 'id', '\\x1b\[2Jbody'"):
        read("id,\x1b[2Jbody\n1,a\n", columns={"text": ("Txet",)})


def test_published_files_need_at_most_two_flags(corpora):
    opinions = read_labelled([corpora / "as-found/deceptive-opinion.csv"])
    assert (len(opinions), sum(review.label == "deceptive" for review in opinions)) == (1600, 800)

    options = FileOptions(deceptive_labels=("Y",), columns={"rating": ()})
    hotels = read_labelled([corpora / "as-found/hotel_test.csv"], options)
    assert (len(hotels), sum(review.label == "deceptive" for review in hotels)) == (1171, 146)
    assert all(review.user_id and review.product_id and review.created_at for review in hotels)

    options = FileOptions(columns={"text": ("Upside_Review", "Downside_Review")})
    german = list(read_reviews(corpora / "as-found/real_German.csv", options))
    assert sum(isinstance(review, Review) and bool(review.text) for review in german) == 1000
