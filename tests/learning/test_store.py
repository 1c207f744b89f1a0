"""One contract, for a folder and for S3."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.kafka_broker import free_port
from tests.support.s3 import BUCKET, SECRET_KEY
from unshill.errors import BundleError, SettingError
from unshill.store.files import ConflictError, Files, StoreError
from unshill.store.moves import promote, roll_back
from unshill.store.pointer import move_pointer, read_pointer
from unshill.store.versions import add_version, load_version


def promote_all(store, bundles):
    return [promote(store, str(folder))[0] for folder in bundles.values()]


def test_rollbacks_retrace_the_promotions_and_stop_at_the_first(any_store, bundles):
    first, second, third = promote_all(any_store, bundles)
    assert read_pointer(any_store).lineage == [third, second, first]
    assert [roll_back(any_store), roll_back(any_store)] == [second, first]
    assert read_pointer(any_store).is_held
    with pytest.raises(SettingError, match="no earlier version"):
        roll_back(any_store)

    assert promote(any_store, third) == (third, first)
    assert not read_pointer(any_store).is_held
    assert load_version(any_store, third).name == third


def test_of_many_who_move_the_pointer_at_once_one_wins(any_store):
    seen, winners = read_pointer(any_store), []

    def move(name):
        with suppress(ConflictError):
            move_pointer(any_store, seen, "promote", [name])
            winners.append(name)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(move, [f"{number:012}" for number in range(8)]))
    assert winners == read_pointer(any_store).lineage
    assert len(winners) == 1


def test_a_half_uploaded_version_cannot_be_promoted_until_it_is_sent_again(any_store, bundles):
    (first, good), (second, other), _ = bundles.items()
    promote(any_store, str(good))
    add_version(any_store, other)
    any_store.delete(f"versions/{second}/manifest.json")

    with pytest.raises(BundleError, match=rf"{any_store.location}/versions/{second} is incomplete"):
        promote(any_store, second)
    assert read_pointer(any_store).lineage == [first]
    assert promote(any_store, str(other)) == (second, first)


def test_a_version_under_another_name_is_refused(store, bundles):
    first, second, _ = bundles
    bundles[first].copy(store.folder.parent / "copy")
    (store.folder / "versions").mkdir(parents=True)
    (store.folder.parent / "copy").move(store.folder / "versions" / second)
    with pytest.raises(BundleError, match="not the version"):
        promote(store, second)


def test_rollback_repairs_a_damaged_pointer(store, bundles):
    first, second, _ = promote_all(store, bundles)
    store.write("pointer/00000003.json", b'{"lineage": ["../../etc"]}')
    assert read_pointer(store).is_damaged
    assert roll_back(store) == second
    assert (read_pointer(store).lineage, read_pointer(store).is_damaged) == ([second, first], False)


def test_score_takes_a_store_or_one_of_its_versions(any_store, bundles, unshill, tmp_path):
    (first, one), (second, other), _ = bundles.items()
    for folder in (one, other):
        assert unshill("promote", folder, "--store", any_store.location).exit_code == 0
    (tmp_path / "new.jsonl").write_text(
        '{"review_id": 1, "text": "The room was quiet and the bed was firm."}'
    )

    def model_of(location):
        return json.loads(unshill("score", tmp_path / "new.jsonl", "--model", location).stdout)["model"]

    assert model_of(any_store.location) == second
    assert model_of(f"{any_store.location}/versions/{first}") == first
    any_store.write(f"versions/{second}/manifest.json", b"{")
    assert model_of(any_store.location) == first


def test_versions_lists_what_is_in_use_and_what_was_rolled_back(store, bundles, unshill):
    first, second, third = promote_all(store, bundles)
    assert second in unshill("rollback", env={"UNSHILL_MODEL": store.location}).stdout
    lines = unshill("versions", "--store", store.location).stdout.splitlines()
    assert lines[0].startswith(f"{second}  in use since")
    assert lines[1:3] == [f"{first}  1 back", f"{third}  stored"]
    assert "promotes nothing" in lines[-1]


def test_mistakes_are_named_and_change_nothing(store, bundle, unshill):
    for arguments, code, message in [
        (("promote", "typo", "--store", store.location), 4, "typo is no folder, nor a version"),
        (("promote", store.folder.parent, "--store", store.location), 4, "manifest.json is missing"),
        (("promote", bundle, "--store", bundle), 2, "is a bundle"),
        (("promote", bundle, "--store", "nonsense://a/b"), 2, "nor a URL that fsspec knows"),
        (("promote", bundle, "--store", bundle / "manifest.json"), 5, "cannot write the model store"),
        (("rollback", "--store", store.location), 4, "is not a model store"),
    ]:
        result = unshill(*arguments)
        assert (result.exit_code, message in result.stderr) == (code, True), result.stderr
    assert not store.folder.exists()


def test_a_wrong_key_is_not_taken_for_an_empty_store(s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"not-{SECRET_KEY}")
    with pytest.raises(StoreError, match=f"cannot read the model store s3://{BUCKET}/a") as failure:
        read_pointer(Files(f"s3://{BUCKET}/a"))
    assert SECRET_KEY not in str(failure.value)


def test_a_server_that_is_down_is_not_taken_for_an_empty_store(s3, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(StoreError, match="Could not connect"):
        read_pointer(Files(f"s3://{BUCKET}/a"))


def test_messages_leave_out_a_password_in_the_url():
    assert Files("memory://name:secret@host/models?token=secret").location == "memory://host/models"
