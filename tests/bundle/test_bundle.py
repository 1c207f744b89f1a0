import json
import shutil

import numpy as np
import pytest

from unshill import Scorer
from unshill.bundle import MANIFEST_FILE, MODEL_CARD_FILE, read_manifest, write_manifest
from unshill.errors import BundleError
from unshill.signals.hacnn import TABLE_FILE


@pytest.fixture
def copy(bundle, tmp_path):
    return shutil.copytree(bundle, tmp_path / "model")


def test_any_damaged_or_missing_file_is_refused_by_name(copy):
    paths = [path for path in copy.iterdir() if path.name != MODEL_CARD_FILE]
    assert len(paths) >= 7
    for path in paths:
        whole = path.read_bytes()
        path.write_bytes(whole[:-2])
        with pytest.raises(BundleError, match=f"model is damaged: {path.name}"):
            Scorer.load(copy)
        path.unlink()
        with pytest.raises(BundleError, match=f"model is incomplete: {path.name} is missing"):
            Scorer.load(copy)
        path.write_bytes(whole)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "has format 99.*Upgrade Unshill"),
        ({"format_version": "one"}, "is not a manifest"),
        ({"thresholds": {"overall": 0.1}}, "has been changed.*unshill calibrate"),
    ],
)
def test_a_changed_manifest_is_refused(copy, change, message):
    path = copy / MANIFEST_FILE
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(BundleError, match=message):
        Scorer.load(copy)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(BundleError, match=r"no bundle at .*nowhere"):
        Scorer.load(tmp_path / "nowhere")


def test_probes_catch_a_signal_that_no_longer_scores_as_it_did(copy):
    manifest = read_manifest(copy)
    np.save(copy / TABLE_FILE, np.load(copy / TABLE_FILE) * 1.2)
    write_manifest(copy, manifest)
    with pytest.raises(BundleError, match="its hacnn signal no longer gives"):
        Scorer.load(copy)


def test_notes_and_stray_files_do_not_spoil_a_bundle(copy, scorer):
    (copy / MODEL_CARD_FILE).write_text("Approved.")
    (copy / ".DS_Store").write_text("")
    assert Scorer.load(copy).name == scorer.name


def test_a_bundle_holds_no_pickle_and_no_local_path(bundle, pytestconfig):
    for path in bundle.iterdir():
        assert str(pytestconfig.rootpath).encode() not in path.read_bytes()
        assert path.suffix in (".json", ".md", ".npy", ".npz", ".onnx")
