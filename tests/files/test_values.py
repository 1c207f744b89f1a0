from datetime import UTC, datetime

import pytest

from unshill.errors import InputError

DAY = datetime(2024, 1, 31, tzinfo=UTC)
MOMENT = datetime(2024, 1, 31, 14, 30, tzinfo=UTC)


@pytest.fixture
def column(read):
    """What a column of these cells is read as: a value for each, or the cause of its refusal."""

    def column(field, *cells, **options):
        rows = read(f"text,{field}\n" + "".join(f'a,"{cell}"\n' for cell in cells), **options)
        return [getattr(row, "cause", None) or getattr(row, field) for row in rows]

    return column


@pytest.mark.parametrize("cell", ["4.5", "4,5", " 4.50 ", "４.５", "4.5/5", "4,5 out of 5 stars", "4.5e0"])
def test_a_rating_is_read_however_it_is_spelt(column, cell):
    assert column("rating", cell) == [4.5]


@pytest.mark.parametrize("field", ["rating", "created_at", "verified_purchase", "language"])
def test_words_for_a_missing_value_leave_the_field_empty(column, field):
    assert column(field, "", " ", "n/a", "NaN", "NULL", "#N/A") == [None] * 6


@pytest.mark.parametrize("cell", ["1,234", "inf", "about 4", "#DIV/0!"])
def test_a_doubtful_rating_costs_its_row(column, cell):
    assert column("rating", cell)[0].startswith("rating: ")


def test_ids_stay_as_typed(column):
    typed = ["007", "1e5", "1.0", "NA", "12345678901234567890"]
    assert column("user_id", *typed, "") == [*typed, None]


def test_what_pandas_does_to_missing_values_is_undone(read):
    [review] = read('{"id": 7.0, "text": "a", "title": NaN, "user_id": NaN, "rating": NaN}', "r.jsonl")
    assert (review.review_id, review.title, review.user_id, review.rating) == (7, None, None, None)


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31", "2024/01/31", "2024.1.31", "20240131", "31/01/2024", "1/31/2024", "31.01.2024"],
        *["31-01-2024", "1/31/24", "31 Jan 2024", "January 31, 2024", "31st January 2024", "45322"],
    ],
)
def test_a_day_is_read_however_it_is_spelt(column, cell):
    assert column("created_at", cell) == [DAY]


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31T14:30:00Z", "2024-01-31 16:30+02:00", "2024-01-31 14:30:00 UTC", "1/31/2024 2:30 PM"],
        *["31.01.2024, 14:30", "Wed, 31 Jan 2024 14:30:00 GMT", "1706711400", "1706711400000"],
        *["Wed Jan 31 2024 16:30:00 GMT+0200 (Eastern European Time)", "45322.6041667", "20240131143000"],
    ],
)
def test_a_moment_is_read_however_it_is_spelt(column, cell):
    assert column("created_at", cell) == [MOMENT]


@pytest.mark.parametrize(
    "cell", ["2024", "March 2024", "31 Jan", "14:30", "31/31/2024", "2024-01-31 14:30 CST", "Thu 01/02/2024"]
)
def test_a_date_that_would_need_a_guess_costs_its_row(column, cell):
    assert "cannot be read as a full date" in column("created_at", cell)[0]


@pytest.mark.parametrize(("witness", "month"), [("31/01/2024", 2), ("01/31/2024", 1)])
def test_one_plain_date_settles_the_order_for_the_file(column, witness, month):
    assert column("created_at", "01/02/2024", witness)[0].month == month


@pytest.mark.parametrize("cells", [["01/02/2024"], ["24/01/02"], ["31/01/2024", "01/31/2024"]])
def test_ambiguous_dates_ask_for_their_order(column, cells):
    with pytest.raises(InputError, match="--date-order"):
        column("created_at", *cells)


def test_a_given_order_is_obeyed_and_never_swapped(column):
    first, second = column("created_at", "01/02/2024", "01/31/2024", date_order="dmy")
    assert first == datetime(2024, 2, 1, tzinfo=UTC)
    assert "cannot be read" in second


def test_dotted_dates_have_the_day_first_unless_told_otherwise(column):
    assert column("created_at", "01.02.2024")[0].month == 2
    assert column("created_at", "01.02.2024", date_order="mdy")[0].month == 1
