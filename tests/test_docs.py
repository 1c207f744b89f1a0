import csv
import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from tests.support.review_site import site_reviews
from unshill.cli import main
from unshill.demo.sample import sample_reviews

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEED_NO_KAFKA = ("train", "calibrate", "score", "evaluate", "campaigns")


def blocks(page, languages):
    return re.findall(
        rf"^```(?:{languages})\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def commands():
    """Each `unshill` command in the docs, once: its arguments, and the file that its output goes to."""
    shell = "".join(block for page in PAGES for block in blocks(page, "sh|console"))
    found = re.findall(r"^(?:\$ |kubectl .* -- )?unshill ([^>#\n]*)(?:> (\S+))?", shell, re.MULTILINE)
    return list(dict.fromkeys((tuple(shlex.split(arguments)), output) for arguments, output in found))


def test_every_command_in_the_docs_has_only_real_options():
    context = click.Context(main)
    assert len(commands()) > 20
    for (name, *arguments), _ in commands():
        main.get_command(context, name).make_parser(context).parse_args(arguments)


def write_export(path, count, seed):
    texts = {"deceptive": [], "truthful": []}
    for row in sample_reviews(3 * count, seed):
        texts[row.label].append(row.text)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(
            file, ["review_id", "text", "user_id", "product_id", "rating", "created_at", "label"]
        )
        writer.writeheader()
        for row in site_reviews(count, seed):
            writer.writerow(row.model_dump(include=set(writer.fieldnames)) | {"text": texts[row.label].pop()})


def test_the_commands_and_the_python_that_need_no_kafka_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("labelled", "export", "new", "held-out", "last-month")):
        write_export(tmp_path / f"{name}.csv", 500, seed)
    offline = {arguments: output for arguments, output in commands() if arguments[0] in NEED_NO_KAFKA}
    assert {arguments[0] for arguments in offline} == set(NEED_NO_KAFKA)
    for arguments in sorted(offline, key=lambda arguments: NEED_NO_KAFKA.index(arguments[0])):
        result = CliRunner().invoke(
            main, arguments, env={"UNSHILL_WORD_VECTORS": "none"}, catch_exceptions=False
        )
        assert result.exit_code == 0, (arguments, result.stderr)
        if offline[arguments]:
            Path(offline[arguments]).write_bytes(result.stdout_bytes)
    [example] = blocks(ROOT / "docs" / "training.md", "python")
    exec(example, {})
    assert re.match(r"(flag|pass) 0\.\d+ \[", capsys.readouterr().out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_heading(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
