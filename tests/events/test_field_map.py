import pytest
from pydantic import ValidationError

from unshill.events.settings import EventSettings
from unshill.events.suggestion import suggested_map


def test_paths_reach_into_objects_and_arrays_and_other_fields_keep_our_names(reader):
    read = reader(field_map="review_id=data.id, text=data.parts.1.body,user_id=a.b")
    event = {"data": {"id": 7, "parts": [{}, {"body": "Quiet"}]}, "a.b": "u", "rating": 4, "text": "not this"}
    assert read(event).items() >= {"review_id": 7, "text": "Quiet", "user_id": "u", "rating": 4}.items()


def test_several_texts_are_joined_and_a_field_can_be_left_out(reader):
    read = reader(field_map="text=pros,text=cons,rating=")
    review = read({"review_id": 1, "pros": "Quiet", "cons": "Small", "rating": "PG-13"})
    assert (review["text"], "rating" in review) == ("Quiet\nSmall", False)
    assert read({"review_id": 1, "pros": None, "cons": "Small"})["text"] == "Small"


def test_a_path_that_finds_nothing_is_named_in_the_error(reader):
    cause, error = reader(field_map="text=data.body")({"review_id": 1, "text": "private", "data": "flat"})
    assert (cause, error.endswith("nothing at data.body"), "private" in error) == (
        "invalid_review",
        True,
        False,
    )


@pytest.mark.parametrize("count", [20_000, *(1_728_000_000 * 10**digits for digits in (0, 3, 6, 9))])
def test_a_time_may_count_days_seconds_or_their_fractions(reader, count):
    assert reader()({"review_id": 1, "text": "", "created_at": count})["created_at"] == "2024-10-04T00:00:00Z"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"field_map": "body=text"}, "FIELD is one of review_id, text"),
        ({"field_map": "rating=a,rating=b"}, "named twice"),
        ({"schema_registry_url": "registry.test:8081"}, "http or https URL"),
        ({"schema_registry_url": "https://key:secret@registry.test"}, "no user name"),
        ({"schema_registry_url": "https://registry.test", "schema_registry_username": "key"}, "together"),
        (
            {
                "schema_registry_url": "http://registry.test",
                "schema_registry_username": "key",
                "schema_registry_password_file": __file__,
            },
            "needs an https URL",
        ),
    ],
)
def test_wrong_settings_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        EventSettings(**settings)


@pytest.mark.parametrize(
    ("event", "suggested"),
    [
        (
            {"id": "event", "data": {"id": 1, "Body": "Quiet", "user": {"id": 2}, "stars": 4}},
            "review_id=data.id,text=data.Body,user_id=data.user.id,rating=data.stars",
        ),
        ({"op": "c", "after": {"id": 1, "avis": "mot " * 20, "rating": 4}}, "review_id=id,text=avis"),
        ({"review_id": 1, "text": "Quiet"}, None),
        ({"id": 1, "$(date)": {"body": "Quiet"}}, None),
    ],
)
def test_a_map_is_suggested_from_the_usual_names(event, suggested):
    assert suggested_map(event) == suggested
