import errno
import mimetypes
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import webbrowser
from contextlib import contextmanager
from pathlib import Path
from queue import Queue
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus

from sfopt.app import browser as browser_module
from sfopt.app.credentials import TOKEN_FILE_NAME, load_credentials
from sfopt.app.file_catalog import derive_file_id
from sfopt.app.service import AppService
from sfopt.storage.atomic_writer import get_mode
from tests.app.conftest import TIMEOUT_SECONDS, BrowserTab, Server, fetch_path, wait_until
from tests.app.driver import Tab
from tests.storage.test_writing import limit_file_size

TOKEN_PATTERN = "[0-9a-f]{48}"


@contextmanager
def run_app_process(directory, *options, **environment):
    """Yield the process of `sfopt app` and the URL that it prints."""
    with subprocess.Popen(
        [sys.executable, "-m", "sfopt", "app", directory, *options],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background of a shell inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            yield process, process.stdout.readline().split()[3]
        finally:
            process.kill()


def convert_uri_to_path(uri):
    return Path(url2pathname(urlsplit(uri).path))


def test_every_route_requires_token(server):
    (server.hangar / "Wasp.toml").write_text("hull = 3")
    cookie_name = server.cookie.partition("=")[0]
    routes = {
        "/": 307,
        "/shipyard": 200,
        f"/hangar/file?item={derive_file_id('Wasp.toml')}": 200,
        "/static/app.js": 200,
        "/missing": 404,
    }
    for path, expected_status in routes.items():
        assert server.fetch_path(path).status == expected_status
        for cookie in ("", f"{cookie_name}=", server.cookie[:-1], f"{cookie_name}=\xe9"):
            response = server.fetch_path(path, Cookie=cookie)
            assert (response.status, response.headers["Set-Cookie"]) == (403, None)
            body = response.read().decode()
            assert "<code>sfopt app</code>" in body and server.token[:-1] not in body


def test_invalid_token_opens_no_page_or_socket(server):
    for token in ("", server.token[:-1], f"{server.token}0", "%C3%A9", "%FF"):
        assert server.fetch_path(f"/?token={token}", Cookie="").status == 403
    for cookie in (None, server.cookie[:-1]):
        with pytest.raises(InvalidStatus, match="403"):
            server.open_socket(Cookie=cookie)


def test_token_url_sets_cookie_and_redirects_without_token(server):
    response = server.fetch_path(f"/battle?step=4&token={server.token}", Cookie="")
    assert response.status == 303
    assert response.headers["Location"] == f"{server.address}/battle?step=4"
    cookie, *attributes = response.headers["Set-Cookie"].split("; ")
    assert cookie == server.cookie
    assert set(attributes) == {"HttpOnly", "Max-Age=34560000", "Path=/", "SameSite=lax"}
    redirect = server.fetch_path(f"//example.test/?token={server.token}").headers["Location"]
    assert urlsplit(redirect).hostname == "127.0.0.1"
    assert server.fetch_path(f"/?token={server.token}", Host="example.test").status == 403


def test_two_hangars_keep_separate_cookies_in_one_browser(server, browser, tmp_path):
    other = Server(tmp_path / "other")
    try:
        assert other.fetch_path(f"/?token={server.token}", Cookie=server.cookie).status == 403
        with browser.new_context() as context:
            context.set_default_timeout(TIMEOUT_SECONDS * 1000)
            page = context.new_page()
            page.goto(server.address)
            expect(page.get_by_role("heading")).to_contain_text("needs sfopt's token")
            for app in (server, other):
                page.goto(f"{app.address}/hangar?token={app.token}")
            for app in (server, other):
                page.goto(f"{app.address}/hangar")
                assert str(app.hangar) in BrowserTab(page).get_text()
    finally:
        other.stop()


def test_command_logs_browser_in_and_session_survives_kill(browser, tmp_path):
    arguments_file, script = tmp_path / "arguments", tmp_path / "browser"
    script.write_text(f'#!/bin/sh\necho "$@" > {shlex.quote(str(arguments_file))}\n')
    script.chmod(0o700)
    hangar, environment = tmp_path / "hangar", {"BROWSER": str(script), "TMPDIR": str(tmp_path)}
    with browser.new_context() as context:
        context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        tab = BrowserTab(context.new_page())
        with run_app_process(hangar, "--port", "0", **environment) as (process, url):
            port, token = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=(.+)", url).groups()
            uri = wait_until(lambda: arguments_file.exists() and arguments_file.read_text().strip())
            assert token not in uri and get_mode(convert_uri_to_path(uri)) == 0o600
            tab.page.goto(uri, wait_until="commit")
            tab.page.wait_for_url("**/shipyard?step=*")
            assert token not in tab.page.url and tab.page.evaluate("document.cookie") == ""
            tab.enter_text("set-name", "Survivor")
            process.kill()
            assert token not in "".join(process.communicate())
        convert_uri_to_path(uri).unlink()
        arguments_file.unlink()
        with run_app_process(hangar, "--port", port, **environment) as (process, second_url):
            assert second_url == url
            tab.page.reload()
            assert tab.get_text("stat-block").startswith("Survivor")
            uri = wait_until(lambda: arguments_file.exists() and arguments_file.read_text().strip())
            assert fetch_path(int(port), "/").status == 403
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate()[1]
            assert process.returncode == 0 and not convert_uri_to_path(uri).exists()


@pytest.fixture
def opened_urls(monkeypatch):
    urls = Queue()
    monkeypatch.setattr(webbrowser, "open", urls.put)
    return urls


def test_redirect_file_is_in_home_directory_for_snap_browser(opened_urls, tmp_path, monkeypatch):
    (tmp_path / "firefox").touch()
    monkeypatch.setattr(browser_module, "SNAP_BIN_DIRECTORY", tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    with browser_module.open_browser("login-url", "base-url", tmp_path / "hangar"):
        path = convert_uri_to_path(opened_urls.get(timeout=TIMEOUT_SECONDS))
        assert path.parent == tmp_path and not path.name.startswith(".")


def test_browser_gets_no_token_if_redirect_file_is_unwritable(opened_urls, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with limit_file_size(0), browser_module.open_browser("login-url", "base-url", tmp_path):
        assert opened_urls.get(timeout=TIMEOUT_SECONDS) == "base-url"
        assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("content", "mode"),
    [(b"", 0o600), (b"abc", 0o600), (b"\xff" * 48, 0o600), (b"a" * 48, 0o644), (b"a" * 48, 0o620)],
    ids=["empty", "truncated", "binary", "world-readable", "group-writable"],
)
def test_unsafe_token_file_is_replaced(tmp_path, content, mode):
    path = tmp_path / TOKEN_FILE_NAME
    path.write_bytes(content)
    path.chmod(mode)
    token = load_credentials(tmp_path, tmp_path).token
    assert re.fullmatch(TOKEN_PATTERN, token) and token.encode() != content
    assert (path.read_text(), get_mode(path)) == (f"{token}\n", 0o600)
    assert load_credentials(tmp_path, tmp_path).token == token


def test_token_symlink_is_neither_read_nor_written_through(tmp_path):
    target = tmp_path / "target"
    target.touch(0o600)
    target.write_text("a" * 48)
    (tmp_path / TOKEN_FILE_NAME).symlink_to(target)
    assert load_credentials(tmp_path, tmp_path).token != target.read_text() == "a" * 48


def test_full_disk_gives_unstored_token(tmp_path):
    with limit_file_size(0):
        credentials = load_credentials(tmp_path, tmp_path)
    assert re.fullmatch(TOKEN_PATTERN, credentials.token) and not credentials.is_stored
    assert list(tmp_path.iterdir()) == []


def make_read_only(monkeypatch, directory):
    """Simulate a read-only mount, since permission bits do not stop root."""
    real_open, real_mkdir = os.open, os.mkdir

    def check_path(path):
        if Path(path).is_relative_to(directory):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    def open_file(path, flags, *args, **kwargs):
        if flags & (os.O_WRONLY | os.O_RDWR):
            check_path(path)
        return real_open(path, flags, *args, **kwargs)

    monkeypatch.setattr(os, "open", open_file)
    monkeypatch.setattr(
        os, "mkdir", lambda path, *args: check_path(path) or real_mkdir(path, *args)
    )


def test_read_only_hangar_uses_state_directory(tmp_path, state_directory, monkeypatch):
    (hangar := tmp_path / "hangar").mkdir()
    make_read_only(monkeypatch, hangar)
    server = Server(hangar)
    try:
        token = server.token
        server.send_event("shipyard", "set_name", value="Survivor")
        assert "Read-only file system" in server.send_event("shipyard", "save")["notices"]
        server.stop()
        server.start()
        assert server.token == token and b"Survivor" in server.fetch_path("/shipyard").read()
    finally:
        server.stop()
    assert server.service.private_directory.is_relative_to(state_directory)


def test_read_only_hangar_and_home_give_working_app(tmp_path, monkeypatch):
    make_read_only(monkeypatch, tmp_path)
    page = AppService(tmp_path).render_page("shipyard")
    assert "Gullwing" in page and "(Read-only file system)" in page


def test_read_only_home_without_hangar_gives_one_message(sfopt, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    make_read_only(monkeypatch, tmp_path)
    result = sfopt("app --no-browser --port 0")
    (line,) = result.err.splitlines()
    assert result.code == 2 and "Read-only file system" in line and "sfopt app FOLDER" in line


def test_static_media_types_ignore_system_table(server, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css", ".svg"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("app.js")[0] == "text/plain"
    expected = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
    for path in Path(browser_module.__file__).with_name("static").iterdir():
        response = server.fetch_path(f"/static/{path.name}")
        assert response.headers.get_content_type() == expected[path.suffix]


def test_app_reads_and_changes_only_sfopt_files(server, tmp_path):
    (tmp_path / "outside.toml").write_text('name = "Top Secret"\nhull = 4')
    (server.hangar / "link.toml").symlink_to(tmp_path / "outside.toml")
    (server.hangar / "notes.txt").write_text("Top Secret")
    (server.hangar / "config.toml").write_text('"Top Secret" = 1')
    names = ["link.toml", "notes.txt", "config.toml", TOKEN_FILE_NAME, ".sfopt-history.sqlite"]
    hangar_page = server.fetch_path("/hangar").read().decode()
    for name in names:
        assert name not in hangar_page
        for file_id in (name, derive_file_id(name)):
            assert server.fetch_path(f"/hangar/file?item={file_id}").status == 404
            for event_type in ("open_file", "delete_file"):
                reply = server.send_event("hangar", event_type, file_id=file_id)
                assert "no longer in the hangar" in reply["notices"]
        for tab in (
            Tab(server.service, "battle").select_ship("first", name).send_event("run"),
            Tab(server.service, "fleets").fill_form(faction=name).send_event("generate"),
        ):
            page = tab.html + tab.notices
            assert tab.has_error
            assert "top secret" not in page.lower() and server.token[:12] not in page
        assert (server.hangar / name).exists()
