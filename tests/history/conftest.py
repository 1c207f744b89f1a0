import pytest

from tests.support.review_site import site_reviews
from tests.support.training import QUICK
from unshill import Scorer


@pytest.fixture(scope="session")
def site():
    """Train on the first 6,000."""
    return site_reviews(12_000)


@pytest.fixture(scope="session")
def history_bundle(site, tmp_path_factory):
    from unshill_training.recipe import train

    train(site[:6000], out := tmp_path_factory.mktemp("history"), QUICK)
    return out


@pytest.fixture(scope="session")
def history_scorer(history_bundle):
    return Scorer.load(history_bundle)


@pytest.fixture(scope="session")
def starter_bundle(tmp_path_factory):
    from unshill_training.history.starter import train_starter

    train_starter(site_reviews(2000, seed=1, text=True), out := tmp_path_factory.mktemp("starter"), QUICK)
    return out


@pytest.fixture(scope="session")
def starter(starter_bundle):
    return Scorer.load(starter_bundle)


@pytest.fixture
def file_of(tmp_path):
    def write(reviews, name="reviews.jsonl"):
        (tmp_path / name).write_text(
            "".join(each.model_dump_json(exclude_none=True) + "\n" for each in reviews)
        )
        return tmp_path / name

    return write
