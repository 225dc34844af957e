import json
import os
import sqlite3
from contextlib import closing

import pytest

from sfopt.app import history as history_module
from sfopt.app.history import DATABASE_FILE_NAME, HistoryStore
from sfopt.storage.atomic_writer import get_mode
from tests.storage.test_writing import limit_file_size

PAGE_SIZE = 4096


@pytest.fixture(autouse=True)
def disable_busy_timeout(monkeypatch):
    monkeypatch.setattr(history_module, "BUSY_TIMEOUT_SECONDS", 0)


@pytest.fixture
def database(tmp_path):
    """A closed database whose 40 steps span many pages. Step n has the state's index n."""
    with closing(HistoryStore(tmp_path)) as store:
        step = None
        for index in range(1, 41):
            step = store.add_step(
                "s", step, "work", json.dumps({"index": index, "pad": os.urandom(900).hex()})
            )
    return tmp_path / DATABASE_FILE_NAME


def read_latest_state(directory):
    with closing(HistoryStore(directory)) as store:
        assert store.warnings == []
        return json.loads(store.find_latest("s").state)


def list_backups(directory):
    return [path for path in directory.glob("*.damaged-*") if path.name[-1].isdigit()]


def test_database_and_journals_are_private(tmp_path):
    with closing(HistoryStore(tmp_path)) as store:
        store.add_step("s", None, "", json.dumps({}))
        assert [get_mode(path) for path in tmp_path.iterdir()] == [0o600] * 3
        for path in tmp_path.iterdir():
            path.chmod(0o644)
        with closing(HistoryStore(tmp_path)):
            assert [get_mode(path) for path in tmp_path.iterdir()] == [0o600] * 3


def test_symlink_is_not_opened_as_database(tmp_path):
    (target := tmp_path / "target").write_text("other data")
    target.chmod(0o644)
    (tmp_path / DATABASE_FILE_NAME).symlink_to(target)
    with closing(HistoryStore(tmp_path)) as store:
        assert "not a private regular file" in store.warnings[0]
    assert (target.read_text(), get_mode(target)) == ("other data", 0o644)


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[: 8 * PAGE_SIZE] + b"\xff" * PAGE_SIZE + data[9 * PAGE_SIZE :],
        lambda data: data.replace(b"packed BLOB", b"pocked BLOB"),
    ],
    ids=["header", "truncated", "page", "schema"],
)
def test_corrupt_database_is_moved_aside_at_start(database, tmp_path, corrupt):
    database.write_bytes(content := corrupt(database.read_bytes()))
    with closing(HistoryStore(tmp_path)) as store:
        (backup,), (warning,) = list_backups(tmp_path), store.warnings
        assert str(backup) in warning
        assert (backup.read_bytes(), get_mode(backup)) == (content, 0o600)
        # An open tab's step number must not come to mean other work.
        assert store.add_step("s", None, "", json.dumps({"index": 41})).number > 40
    assert read_latest_state(tmp_path) == {"index": 41}


def test_corrupt_row_in_use_loses_only_that_step(database, tmp_path):
    with closing(HistoryStore(tmp_path)) as store:
        with closing(sqlite3.connect(database)) as other, other:
            other.execute("UPDATE steps SET packed = x'00' WHERE number = 20")
        assert store.find_step("s", 20) is None
        assert [json.loads(store.find_step("s", n).state)["index"] for n in (1, 19, 21)] == [
            1,
            19,
            21,
        ]
        assert "was damaged" in store.warnings[0] and len(list_backups(tmp_path)) == 1
    assert read_latest_state(tmp_path)["index"] == 40


@pytest.mark.parametrize("locking_mode", ["NORMAL", "EXCLUSIVE"])
def test_locked_database_is_not_moved_and_receives_later_steps(database, tmp_path, locking_mode):
    with closing(sqlite3.connect(database)) as other:
        other.executescript(f"PRAGMA locking_mode = {locking_mode}; BEGIN EXCLUSIVE")
        store = HistoryStore(tmp_path)
        assert bool(store.warnings) == (locking_mode == "EXCLUSIVE")
        step = store.add_step("s", store.find_latest("s"), "", json.dumps({"index": 41}))
        store.retry_file()
        assert store.find_latest("s") == step and "database is locked" in store.warnings[0]
    store.retry_file()
    assert store.warnings == [] and json.loads(store.find_step("s", 1).state)["index"] == 1
    store.close()
    assert read_latest_state(tmp_path) == {"index": 41} and list_backups(tmp_path) == []


@pytest.mark.parametrize("is_full_at_start", [True, False])
def test_full_disk_holds_steps_in_memory_until_there_is_space(database, tmp_path, is_full_at_start):
    store = None if is_full_at_start else HistoryStore(tmp_path)
    with limit_file_size(0):
        store = store or HistoryStore(tmp_path)
        first = store.add_step("s", store.find_latest("s"), "", json.dumps({"index": 41}))
        store.retry_file()
        second = store.add_step("s", first, "", json.dumps({"index": 42}))
        assert store.find_parent(second) == first and "held in memory" in store.warnings[0]
    store.retry_file()
    assert store.warnings == [] and json.loads(store.find_step("s", 40).state)["index"] == 40
    store.close()
    assert read_latest_state(tmp_path) == {"index": 42} and list_backups(tmp_path) == []


def test_corruption_in_use_keeps_open_work_and_warns_until_dismissed(open_page, server):
    shipyard = open_page()
    shipyard.enter_text("set-name", "Survivor")
    shipyard.press_button("Save")
    saved_content = (server.hangar / "Survivor.toml").read_bytes()
    with closing(sqlite3.connect(server.hangar / DATABASE_FILE_NAME)) as other, other:
        other.execute("UPDATE steps SET packed = x'00'")
    shipyard.press_button("More: Armor layers")
    assert shipyard.get_text("stat-block").startswith("Survivor HS 6 HP 30 Armor 5")
    assert list_backups(server.hangar)[0].name in shipyard.get_text("warnings")
    shipyard.page.reload()
    assert "was damaged" in shipyard.get_text("warnings")
    shipyard.press_button("Dismiss the warning")
    assert shipyard.get_text("warnings") == shipyard.get_text("notices") == ""
    assert (server.hangar / "Survivor.toml").read_bytes() == saved_content


def test_database_of_newer_schema_version_is_left_unchanged(database, tmp_path):
    with closing(sqlite3.connect(database)) as other:
        other.execute("PRAGMA user_version = 99")
    content = database.read_bytes()
    with closing(HistoryStore(tmp_path)) as store:
        store.add_step("s", None, "", "{}")
        assert "a newer sfopt" in store.warnings[0] and not store.needs_migration
    assert database.read_bytes() == content
