from unshill.demo.sample import sample_reviews
from unshill.demo.screen import Screen
from unshill.demo.tour import STREAMED_REVIEWS, stream_sample


def test_the_demo_shows_the_scorers_flags_from_the_embedded_broker(bundle, scorer, capsys, caplog):
    stream_sample(bundle, Screen())
    shown = " ".join(capsys.readouterr().out.split())
    flags = [
        each for each in scorer.score(sample_reviews(STREAMED_REVIEWS, seed=2)) if each.decision == "flag"
    ]
    assert f"the first of {len(flags)} flags" in shown
    assert f'unshill_reviews_total{{decision="flag"}} {len(flags)}.0' in shown
    assert 'unshill_dead_letters_total{cause="invalid_json"} 1.0' in shown
    assert flags[0].reasons[0].message[:40] in shown
    assert "cannot measure lag" not in caplog.text
