import csv
import io
import json

import pytest

from unshill.files.verdict_csv import VerdictCsv
from unshill.files.verdict_lines import json_lines
from unshill.records import Reason, Review, Verdict


def flag(text):
    reasons = [Reason(code="wording", message="Reads like paid praise.", evidence=[text])]
    return Verdict(
        review_id=text, decision="flag", score=0.9, threshold=0.8, signals={}, reasons=reasons, model="m"
    )


def spreadsheet(text, separator=","):
    review = Review(review_id=text, text=text, title=text, user_id=text, product_id=text)
    content = VerdictCsv().encode([review], [flag(text)], ["utsj"]).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(content, newline=""), delimiter=separator))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1", "\r=1", " =1", "＝1", "a;=1", 'a;"=1', "a\n=1", 'a",=1']
)
def test_no_cell_starts_a_formula_whichever_separator_the_spreadsheet_expects(text, separator):
    cells = [cell for row in spreadsheet(text, separator) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@＝")) for cell in cells)


def test_ordinary_text_reaches_the_moderator_unchanged():
    text = 'Café - "good", 2+2;\nback soon'
    header, row = spreadsheet(text)
    assert dict(zip(header, row, strict=True))["text"] == text


def test_control_codes_never_reach_a_terminal():
    text = "é\x1b[2J\x9b2J\u2028\u202e"
    lines = json_lines([flag(text)]).decode()
    assert [json.loads(line)["review_id"] for line in lines.splitlines()] == [text]
    assert set("\x1b\x9b\u202e").isdisjoint(lines + "".join(spreadsheet(text)[1]))
