"""UTSJ on Yelp beside its baselines, each feeding a random forest. F1 is of the deceptive class.

Topic models see no labels, so one run on all the rows serves the five folds.
"""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from textblob.en import tag

from benchmarks.corpora import load, under_sampled
from benchmarks.perplexity import perplexity
from unshill.records import LabelledReview
from unshill.signals.utsj import TopicModel
from unshill.text.passages import review_texts
from unshill_training.corpus import Corpus
from unshill_training.evaluation.folds import is_deceptive, random_folds
from unshill_training.settings import TrainingSettings
from unshill_training.utsj.sampler import Sampler
from unshill_training.utsj.training import known_words

CORPORA = ("yelpchi_hotel_stemmed", "yelpchi_restaurant_cleaned")
SETTINGS = TrainingSettings()
# Each model's upper and lower level. JST draws the sentiment first.
LEVELS = {"UTSJ": (15, 2), "LDA": (15, 1), "LDA with 30 topics": (30, 1), "JST": (2, 15)}


def f1(rows: list[LabelledReview], features: object, *steps: TfidfVectorizer) -> str:
    folds, deceptive = [(fold.train, fold.test) for fold in random_folds(rows, 5, seed=0)], is_deceptive(rows)
    model = make_pipeline(*steps, RandomForestClassifier(random_state=0))
    return f"{100 * f1_score(deceptive, cross_val_predict(model, features, deceptive, cv=folds)):.1f}"


def sample(corpus: Corpus, chosen: np.ndarray, upper: int, lower: int) -> TopicModel:
    sampler = Sampler(
        *known_words(corpus.batch, chosen), len(corpus.vocabulary), 0, topics=upper, sentiments=lower
    )
    for _ in range(SETTINGS.sweeps):
        sampler.sweep()
    return sampler.model()


def topic_features(rows: list[LabelledReview], upper: int, lower: int) -> np.ndarray:
    """[reviews, δ or joint shares, pairs]"""
    corpus = Corpus.of(review_texts(rows), SETTINGS.vocabulary_size)
    model = sample(corpus, np.ones(len(rows), bool), upper, lower)
    return model.features(corpus.batch).reshape(len(rows), 2, -1)


def by_topics(name: str) -> None:
    for share in (0.5, 0.4):
        rows = under_sampled(load(name), share)
        for topics in (5, 10, 15, 20):
            features = topic_features(rows, topics, 2)
            print(
                f"{name}, {share:.0%} deceptive, {topics} topics: F1 {f1(rows, features[:, 0])} from δ, "
                f"{f1(rows, features.reshape(len(rows), -1))} with the joint shares",
                flush=True,
            )


def baselines(name: str) -> None:
    rows = under_sampled(load(name), 0.5)
    texts = review_texts(rows)
    results = {
        "TF-IDF unigrams": f1(rows, texts, TfidfVectorizer(min_df=2)),
        "character n-grams": f1(
            rows, texts, TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=2)
        ),
        "LDA": f1(rows, topic_features(rows, *LEVELS["LDA"])[:, 1]),
        "JST": f1(rows, topic_features(rows, *LEVELS["JST"])[:, 0]),
    }
    if name == "yelpchi_text":
        tags = [" ".join(part for _, part in tag(text)) for text in texts]
        results["part-of-speech tags"] = f1(rows, tags, TfidfVectorizer(token_pattern=r"\S+"))
        results["UTSJ"] = f1(rows, topic_features(rows, *LEVELS["UTSJ"])[:, 0])
    print(f"{name}, 50% deceptive, F1: {results}", flush=True)


def perplexities(name: str) -> None:
    rows = under_sampled(load(name), 0.5)
    corpus, held = Corpus.of(review_texts(rows), SETTINGS.vocabulary_size), np.zeros(len(rows), bool)
    held[random_folds(rows, 5, seed=0)[0].test] = True
    results = {
        model: round(perplexity(sample(corpus, ~held, *levels), *known_words(corpus.batch, held)))
        for model, levels in LEVELS.items()
    }
    print(f"{name}, held-out perplexity: {results}", flush=True)


def main() -> None:
    for name in CORPORA:
        by_topics(name)
        baselines(name)
        perplexities(name)
    baselines("yelpchi_text")
