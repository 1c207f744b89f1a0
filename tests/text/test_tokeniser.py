import os
import subprocess
import sys
import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unshill.text.tokeniser import LONGEST_SENTENCE, tokenise


def sentences(text):
    tokens = tokenise([text])
    words = ["".join(map(chr, tokens.letters[a:b])) for a, b in pairwise(tokens.token_letters)]
    return [" ".join(words[a:b]) for a, b in pairwise(tokens.sentence_tokens)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("Great room!! We'll be back.", ["great room ! !", "we ' ll be back ."]),
        ("Good.Bad", ["good .", "bad"]),
        ("Dr. Lee took 3.5 hours. Why?", ["dr . lee took 3 . 5 hours .", "why ?"]),
        ("gr<b>ea</b>t<br>stay &amp; caf&eacute;", ["great stay & cafe"]),
        ("<a truly great hotel>", ["< a truly great hotel >"]),
        ("<an hour = fine. Go there >", ["< an hour = fine .", "go there >"]),
        ('&lt;a b="so so so so so so so so so"&gt;', ['< a b = " so so so so so so so so so " >']),
        ("&lt;a href=&quot;x y&quot;&gt;one&lt;/a&gt;&nbsptwo", ["one two"]),
        ('o<label>n</label>e<p hidden title="a > b" style="a: &quot;b c&quot;">two', ["one two"]),
        ("<!DOCTYPE html><?xml a?><!--[if mso]><b>x</b><![endif]-->one <!-- two", ["one < ! - -", "two"]),
        ("<script>if (a<b) go();</script>one<STYLE a=b>p {}</style >", ["one"]),
        ("cӏeaп\u3164røøm", ["clean room"]),
        ("房间很好。服务差", ["房 间 很 好 。", "服 务 差"]),
        ("Ｇrеаt STRAẞE", ["great strasse"]),
    ],
)
def test_text_is_cut_into_folded_tokens_and_sentences(text, expected):
    assert sentences(text) == expected


def test_text_without_full_stops_is_cut_into_sentences_too():
    assert [len(part.split()) for part in sentences("so " * 130)] == [LONGEST_SENTENCE, LONGEST_SENTENCE, 10]


@given(st.text(st.characters(exclude_characters="<&")), st.sampled_from(["NFC", "NFD"]))
def test_normal_form_changes_no_token(text, form):
    assert sentences(unicodedata.normalize(form, text)) == sentences(text)


@given(st.lists(st.text(), max_size=5))
def test_a_text_is_cut_alike_in_any_batch(texts):
    together = tokenise(texts)
    for text, (start, end) in zip(texts, pairwise(together.review_tokens), strict=True):
        alone = tokenise([text])
        for field in ("hashes", "kinds", "cases", "starts", "ends"):
            assert getattr(together, field)[start:end].tolist() == getattr(alone, field).tolist()


def test_fuzzed_text_stays_within_every_array(bundle, tmp_path):
    # Its own cache, since numba does not tell checked kernels from unchecked ones.
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "0"}
    fuzz = [sys.executable, "-m", "tests.text.fuzz", bundle]
    result = subprocess.run(fuzz, env=checked, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert result.stdout == "2000 reviews scored\n"
