import csv
import io
import json
import sys
import tracemalloc
import zipfile
from compression import bz2, gzip, lzma, zstd
from datetime import UTC, datetime

import pytest
import xlsxwriter
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet
from hypothesis import given, settings
from hypothesis import strategies as st

from unshill.errors import InputError
from unshill.files import BadRow, FileOptions, read_reviews
from unshill.files.lines import MAX_ROW_CHARACTERS
from unshill.records import Review

ROWS = [
    {"review_id": "007", "text": 'Tidy; "quiet", too.\nCafé next door', "rating": 4.5, "shop": "north"},
    {"review_id": "8", "text": "Cold soup", "rating": 2.0, "shop": "south"},
]
REVIEWS = [Review(**row) for row in ROWS]


def delimited(rows=ROWS, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def parquet():
    types = {str: DataType.string(), float: DataType.float64()}
    columns = {name: Array([row[name] for row in ROWS], types[type(ROWS[0][name])]) for name in ROWS[0]}
    file = io.BytesIO()
    write_parquet(Table.from_pydict(columns), file, compression="snappy")
    return file.getvalue()


def zipped(*contents):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"export-{number}", content)
    return file.getvalue()


SHEET = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]
JSON_LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
FORMATS = {
    "csv": delimited(),
    "tsv": delimited(delimiter="\t"),
    "semicolons": delimited(delimiter=";").replace(b"4.5", b"4,5"),
    "bars": delimited(delimiter="|"),
    "all quoted": delimited(quoting=csv.QUOTE_ALL),
    "csv with a byte-order mark": b"\xef\xbb\xbf" + delimited(),
    "old Mac line ends": delimited(lineterminator="\r"),
    "empty rows": delimited().replace(b"\r\n", b"\r\n\r\n , ,,\r\n"),
    "a title": b"Comments\nExported by,shop\n\n" + delimited(),
    "a separator hint": b"sep=;\n" + delimited(delimiter=";"),
    "a separator after each row": delimited().replace(b"th\r\n", b"th,\r\n"),
    "a repeated header": delimited(ROWS[:1]) + delimited(ROWS[1:]),
    "json lines": JSON_LINES,
    "json lines from Windows": b"\xef\xbb\xbf" + JSON_LINES.replace(b"\n", b"\r\n\r\n"),
    "json array": json.dumps(ROWS).encode(),
    "indented json array": json.dumps(ROWS, indent=2).encode(),
    "indented json objects": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "wrapped json": json.dumps({"id": 1, "reviews": ROWS}).encode(),
    "indented wrapped json": json.dumps({"data": ROWS}, indent=2).encode(),
    "parquet": parquet(),
    "xlsx": workbook(reviews=SHEET),
    "xlsx with a cover and a title": workbook(notes=[["Date", "May"]], reviews=[["Reviews"], [], *SHEET]),
}
PACKINGS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress, zipped]


@pytest.mark.parametrize("form", FORMATS)
def test_every_form_of_a_file_gives_the_same_reviews(read, form):
    assert read(FORMATS[form], "export") == REVIEWS


@pytest.mark.parametrize("pack", PACKINGS, ids=["gzip", "bzip2", "xz", "zstd", "zip"])
@pytest.mark.parametrize("form", ["csv", "json lines", "json array", "parquet", "xlsx"])
def test_a_compressed_file_gives_the_same_reviews_from_disk_and_stdin(read, monkeypatch, form, pack):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack(FORMATS[form]))))
    assert read(pack(FORMATS[form]), "export") == list(read_reviews("-")) == REVIEWS


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text('ab é,;|\t"\n=', max_size=12).map("x{}".format), min_size=1), st.sampled_from(",;\t|")
)
def test_any_text_survives_any_separator(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(delimited([{"id": "1", "text": text} for text in texts], delimiter=separator))
    assert [review.text for review in read_reviews(path)] == texts


def test_a_json_array_keeps_long_ids_and_the_types_of_other_fields(read):
    record = {"review_id": 10**25, "text": "a", "price": {"net": 1.5, "count": 2}}
    [review] = read(json.dumps([record]), "reviews.json")
    assert json.loads(review.model_dump_json(exclude_unset=True)) == record


def test_parquet_decimals_and_bytes_become_ids_and_text(read):
    columns = {
        "id": Array([12], DataType.int64()).cast(DataType.decimal128(38, 0)),
        "text": Array(["Café".encode()], DataType.binary()),
        "user_id": Array([b"\xff\x01"], DataType.binary()),
    }
    write_parquet(Table.from_pydict(columns), file := io.BytesIO())
    assert read(file.getvalue(), "r.parquet") == [Review(review_id=12, text="Café", user_id="ff01")]


def test_a_file_of_one_column_keeps_its_commas(read):
    assert [review.text for review in read("Review\nSmall, but clean\n")] == ["Small, but clean"]


def test_tsv_without_quoting_keeps_its_quotes(read):
    rows = read('text\tstars\n"Best" is a stretch\t2\n"Open quote\t3\nPlain\t4\n', "reviews.tsv")
    assert [review.text for review in rows] == ['"Best" is a stretch', '"Open quote', "Plain"]


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("r.csv", b"2,one, too many", "3 cells where the header has 2"),
        ("r.csv", b"2", "1 cells where the header has 2"),
        ("r.csv", b'2,"never closed', "quote"),
        ("r.csv", b'2,"a "stray" quote"', "quote"),
        ("r.csv", b"2,caf\xe9", "--encoding"),
        ("r.csv", b",no id", "review_id"),
        ("r.csv", b"2," + b"x" * MAX_ROW_CHARACTERS, "longer than"),
        ("r.jsonl", b'{"id": "2", "text": "cut', "not valid JSON"),
        ("r.jsonl", b'{"id": "2", "text": "caf\xe9"}', "--encoding"),
        ("r.jsonl", b'{"id": "2", "text": 5}', "text: Input should be a valid string"),
        ("r.jsonl", b'{"id": "2"}', "text: Field required"),
        ("r.jsonl", b'{"text": "no id"}', "review_id: Field required"),
        ("r.jsonl", b"[" * 100_000, "not valid JSON"),
        ("r.jsonl", b"null", "not a JSON object"),
    ],
    ids=lambda value: str(value[:30]),
)
def test_a_bad_row_is_named_by_line_and_costs_only_itself(read, name, line, cause):
    around = {
        "r.csv": b'id,text\n1,fine\n%s\n3,fine\n4,"fine"\n',
        "r.jsonl": b'\n{"id": "1", "text": ""}\n%s\n{"id": "3", "text": ""}\n{"id": "4", "text": ""}',
    }
    first, bad, *rest = read(around[name] % line, name)
    assert [review.review_id for review in (first, *rest)] == ["1", "3", "4"]
    assert bad.place.endswith(f"{name}, line 3")
    assert cause in bad.cause


@pytest.mark.parametrize("line", [b"{", b'{"text": "cut",', b"[]", b'[{"text": "a"}]', b"oops"])
def test_a_bad_first_json_line_costs_only_itself(read, line):
    bad, *rest = read(line + b"\n" + JSON_LINES, "reviews.jsonl")
    assert isinstance(bad, BadRow)
    assert rest == REVIEWS


def test_line_numbers_count_the_line_breaks_inside_quotes(read):
    assert read('id,text\n1,"a\nb\nc"\n2,x,y\n')[1].place.endswith("line 5")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (delimited().decode().encode("utf-16"), "--encoding"),
        (zipped(b"a", b"b"), "archive of 2 files"),
        (gzip.compress(delimited())[:-12], "cut short"),
        (parquet()[:-9], "not a Parquet file"),
        (FORMATS["xlsx"][:-40], "damaged"),
        (json.dumps(ROWS)[:-9].encode(), "not valid JSON after item 1"),
        (json.dumps(ROWS, indent=1).encode() + JSON_LINES, "not valid JSON after item 2"),
        (workbook(may=SHEET, june=SHEET), "'may', 'june'. Choose one with --sheet"),
        (b"id,text,text\n1,a,b\n", "two columns called 'text'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_refused_by_name_and_cause(read, content, message):
    with pytest.raises(InputError, match=f"export: .*{message}"):
        read(content, "export")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_read_when_named(read, encoding):
    assert read(delimited().decode().encode(encoding), encoding=encoding) == REVIEWS


def test_a_named_sheet_gives_whole_numbers_as_ids_and_its_own_dates(read):
    moment = datetime(2024, 2, 1, 9, 30, tzinfo=UTC)
    sheet = [
        [],
        ["", "id", "text", "date"],
        ["", 7, "Fine", moment.replace(tzinfo=None)],
        ["", 8, "Bad", "?"],
    ]
    review, bad = read(workbook(may=SHEET, june=sheet), "reviews.xlsx", sheet="june")
    assert review == Review(review_id="7", text="Fine", created_at=moment)
    assert bad.place.endswith("row 4")


def test_an_error_in_a_sheet_is_not_taken_for_an_empty_cell(read):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "Fine"])
        sheet.write(0, 1, "stars")
        sheet.write_formula(1, 1, "=1/0", None, "#DIV/0!")
    assert read(file.getvalue(), "reviews.xlsx")[0].cause.startswith("rating: ")


@pytest.mark.parametrize("form", ["csv", "jsonl", "json"])
def test_memory_does_not_grow_with_the_file(write, form):
    def peak(count):
        rows = [{"text": "word " * 100}] * count
        content = {"csv": delimited, "json": json.dumps, "jsonl": lambda r: "\n".join(map(json.dumps, r))}
        path = write(content[form](rows), f"reviews.{form}")
        tracemalloc.start()
        assert sum(1 for _ in read_reviews(path, FileOptions())) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(2000) * 1.3 > peak(8000)


def test_a_review_whose_cells_are_column_names_is_not_taken_for_the_header(read):
    rows = read("Review,Type,Verdict\nFine,comment,ok\nBest ever,comment,spam\n")
    assert [row.text for row in rows] == ["Fine", "Best ever"]
    assert [row.text for row in read("Comments,May\nid,text\n7,Fine\n")] == ["Fine"]
