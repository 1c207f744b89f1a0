import json
from pathlib import Path

from jsonschema import Draft202012Validator

from docs.generate import generated

DOCS = Path(__file__).parents[1] / "docs"


def test_the_settings_page_and_the_schemas_are_current():
    files = generated()
    stale = [name for name, text in files.items() if (DOCS / name).read_text(encoding="utf-8") != text]
    assert not stale, "run: python docs/generate.py"
    assert {f"schemas/{path.name}" for path in (DOCS / "schemas").iterdir()} <= files.keys()


def test_the_review_schema_asks_for_something_to_judge():
    validator = Draft202012Validator(json.loads((DOCS / "schemas" / "review.schema.json").read_text()))
    reviews = [{"review_id": 1, "text": ""}, {"review_id": 1, "user_id": "u"}, {"review_id": 1}, {"text": ""}]
    assert [validator.is_valid(review) for review in reviews] == [True, True, False, False]
