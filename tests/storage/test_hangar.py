from pathlib import Path

import pytest

from sfopt import InputError
from sfopt.storage import kinds
from sfopt.storage.atomic_writer import get_mode
from sfopt.storage.files import read_text
from sfopt.storage.hangar import FILE_SUFFIXES, Hangar
from tests.conftest import ROOT
from tests.storage.test_writing import limit_file_size

FORMAT_1_DIRECTORY = ROOT / "tests" / "storage" / "format-1"
KINDS_BY_STEM = {
    "design": kinds.DESIGN,
    "station": kinds.DESIGN,
    "full-thrust": kinds.DESIGN,
    "fleet": kinds.FLEET,
    "doctrine": kinds.DOCTRINE,
    "fleet-request": kinds.FLEET_REQUEST,
    "request": kinds.REQUEST,
    "role": kinds.REQUEST,
    "house-rules": kinds.HOUSE_RULES,
    "exported-lane": kinds.HOUSE_RULES,
    "exported-full-thrust": kinds.HOUSE_RULES,
}


@pytest.mark.parametrize("name", KINDS_BY_STEM)
def test_format_1_file_is_imported_unchanged(name, tmp_path):
    content = (FORMAT_1_DIRECTORY / f"{name}.toml").read_bytes()
    hangar = Hangar(tmp_path)
    assert hangar.import_file(f"{name}.toml", content).kind == KINDS_BY_STEM[name]
    assert hangar.read_bytes(f"{name}.toml") == content


def test_replaced_file_is_restored_under_numbered_name(tmp_path):
    hangar = Hangar(tmp_path)
    hangar.save_file("Wasp", "hull = 2", hangar.save_file("Wasp", "hull = 1"))
    (backup_name,) = hangar.list_deleted_files()
    assert hangar.restore_file(backup_name).name == "Wasp 2.toml"
    assert [hangar.read_bytes(file.name) for file in hangar.list_files()] == [
        b"hull = 1",
        b"hull = 2",
    ]


def test_save_does_not_replace_file_modified_since_opening(tmp_path):
    hangar = Hangar(tmp_path)
    opened = hangar.save_file("Wasp", "hull = 1")
    stale = opened._replace(modified_ns=opened.modified_ns - 1)
    assert hangar.save_file("Wasp", "hull = 2", stale).name == "Wasp 2.toml"
    assert hangar.read_bytes("Wasp.toml") == b"hull = 1"


def test_regular_file_as_hangar_directory_is_rejected(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match="cannot be used as a directory"):
        Hangar(Path(tmp_path / "taken"))


@pytest.mark.parametrize("name", ["design", "fleet"])
def test_save_preserves_user_comments(name, tmp_path):
    hangar = Hangar(tmp_path)
    text = (FORMAT_1_DIRECTORY / f"{name}.toml").read_text()
    opened = hangar.import_file("mine.toml", f"{text}\n# Owes the yard 9,000 Cr.\n".encode())
    assert b"# Owes the yard 9,000 Cr." in hangar.read_bytes(
        hangar.save_file("mine", text, opened).name
    )


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('budget = "9M"\nships = 4', kinds.FLEET_REQUEST),
        ('budget = "9M"\nofficial = true', kinds.FLEET_REQUEST),
        ("hull = 5\nrequire = { LB = 1 }", kinds.REQUEST),
        ('min = { adf = 3 }\nban = ["AR"]', kinds.REQUEST),
        ('hull = 5\nrole = "scout"\nweapons = ["LB"]', kinds.DESIGN),
        ("[hull]\nprice = 40_000", kinds.HOUSE_RULES),
    ],
)
def test_kind_of_manually_written_file_is_detected(text, kind, tmp_path):
    assert Hangar(tmp_path).import_file("mine.toml", text.encode()).kind == kind


def test_rename_does_not_replace_another_file(tmp_path):
    hangar = Hangar(tmp_path)
    hangar.save_file("Wasp", "hull = 1")
    hangar.save_file("Bee", "hull = 2")
    assert hangar.rename_file("Bee.toml", "../wasp").name == "wasp 2.toml"
    assert hangar.rename_file("Wasp.toml", "WASP").name == "WASP.toml"
    assert [hangar.read_bytes(file.name) for file in hangar.list_files()] == [
        b"hull = 2",
        b"hull = 1",
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", b"The password is swordfish."),
        ("README.md", b"# Campaign\nThe frigate has 40 HP.\n"),
        ("pyproject.toml", b'[project]\nname = "other"'),
        ("login.toml", b'role = "admin"\npassword = "swordfish"'),
        ("broken.toml", b"password = sword fish"),
        ("empty.toml", b""),
        ("binary.txt", b"\xff\xfe\x00"),
        (".hidden.toml", b"hull = 3"),
        ("ship.json", b"hull = 3"),
    ],
)
def test_foreign_file_is_not_listed_read_or_changed(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    hangar = Hangar(tmp_path)
    assert hangar.list_files() == []
    for operation in (
        hangar.read_bytes,
        hangar.delete_file,
        lambda name: hangar.rename_file(name, "other"),
    ):
        with pytest.raises(InputError, match="no longer in the hangar"):
            operation(name)
    with hangar.restrict_reads(), pytest.raises(InputError, match="not in the hangar"):
        read_text(Path(name))
    hangar.save_file(Path(name).stem, "hull = 1")
    assert (tmp_path / name).read_bytes() == content


@pytest.mark.parametrize(
    ("name", "text", "expected_kind"),
    [
        ("typo.toml", "hull = 4 5", None),
        ("munn house rules.toml", "[engines.atomic]\nprice = 5 000", None),
        ("invalid.toml", "hull = 4\nwepons = []", kinds.DESIGN),
        ("post.txt", "HS 3 HP 15 ADF 4 MR 4\nWeapons: zap gun", kinds.STAT_BLOCKS),
    ],
)
def test_sfopt_file_with_errors_is_listed(name, text, expected_kind, tmp_path):
    (tmp_path / name).write_text(text)
    assert Hangar(tmp_path).find_file(name).kind == expected_kind


def test_every_bundled_example_is_recognized(tmp_path):
    paths = [path for path in (ROOT / "scenarios").glob("*/*") if path.suffix in FILE_SUFFIXES]
    names = {f"{index} {path.name}": path for index, path in enumerate(paths)}
    for name, path in names.items():
        (tmp_path / name).write_bytes(path.read_bytes())
    assert {file.name for file in Hangar(tmp_path).list_files() if file.kind} == set(names) != set()


def test_rename_never_hides_file(tmp_path):
    hangar = Hangar(tmp_path)
    (tmp_path / "mine.toml.txt").write_text("hull = 3")
    assert hangar.rename_file("mine.toml.txt", "Wasp").name == "Wasp.toml"
    hangar.import_file("post.txt", b"HS 3 HP 15 ADF 4 MR 4")
    with pytest.raises(InputError, match="would not recognize"):
        hangar.rename_file("post.txt", "post.toml")
    assert [file.name for file in hangar.list_files()] == ["post.txt", "Wasp.toml"]


def test_symlinks_are_not_followed(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "1 ship.toml").write_text("hull = 3")
    hangar = Hangar(tmp_path / "hangar")
    (hangar.directory / "link.toml").symlink_to(outside / "1 ship.toml")
    (hangar.directory / "Deleted").symlink_to(outside)
    assert (hangar.list_files(), hangar.list_deleted_files()) == ([], {})
    assert hangar.save_file("link", "hull = 1").name == "link 2.toml"
    with pytest.raises(InputError, match="symbolic link"):
        hangar.delete_file("link 2.toml")
    (hangar.directory / "Deleted").unlink()
    (hangar.directory / "Deleted").mkdir()
    (hangar.directory / "Deleted" / "1 link.toml").symlink_to(outside / "1 ship.toml")
    (hangar.directory / "Deleted" / "2026 taxes.txt").write_text("Income")
    assert hangar.list_deleted_files() == {}
    assert [path.read_text() for path in outside.iterdir()] == ["hull = 3"]


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_mode_survives_save_rename_delete_and_restore(tmp_path, mode):
    hangar = Hangar(tmp_path)
    opened = hangar.save_file("Wasp", "hull = 1")
    (tmp_path / opened.name).chmod(mode)
    hangar.save_file("Wasp", "hull = 2", opened)
    hangar.delete_file(hangar.rename_file("Wasp.toml", "Bee").name)
    assert [get_mode(path) for path in (tmp_path / "Deleted").iterdir()] == [mode, mode]
    restored = [hangar.restore_file(name) for name in hangar.list_deleted_files()]
    assert [get_mode(tmp_path / file.name) for file in restored] == [mode, mode]


@pytest.mark.parametrize("max_size", [0, 10], ids=["backup-fails", "save-fails"])
def test_failed_save_keeps_old_file_and_leaves_no_backup(tmp_path, max_size):
    hangar = Hangar(tmp_path)
    opened = hangar.save_file("Wasp", "hull = 1")
    with pytest.raises(InputError, match=r"/Wasp\.toml: cannot"), limit_file_size(max_size):
        hangar.save_file("Wasp", "hull = 2\narmor = 1", opened)
    assert (hangar.read_bytes("Wasp.toml"), hangar.list_deleted_files()) == (b"hull = 1", {})


def test_opening_hangar_removes_stale_temporary_file(tmp_path):
    (tmp_path / f".sfopt-{'0' * 16}.part").touch()
    assert list(Hangar(tmp_path).directory.iterdir()) == []
