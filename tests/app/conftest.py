import json
import shutil
import socket
import threading
import time
from functools import partial
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.sync.client import connect

from sfopt.app.credentials import load_credentials
from sfopt.app.editor import build_preview
from sfopt.app.server import create_server
from sfopt.app.service import AppService
from tests.app.driver import Tab

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# This only ends a test that hangs. No passing test waits for it.
TIMEOUT_SECONDS = 120
# The first test in this process that failed after `TIMEOUT_SECONDS`.
TIMED_OUT_TEST_KEY = pytest.StashKey[str]()
WAIT_UNTIL_IDLE = f"""() => new Promise((resolve, reject) => {{
    const check = () => document.body.ariaBusy !== "true" && resolve();
    new MutationObserver(check).observe(document.body, {{ attributeFilter: ["aria-busy"] }});
    setTimeout(reject, {TIMEOUT_SECONDS * 1000}, new Error("the page is still busy"));
    check();
}})"""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.duration >= TIMEOUT_SECONDS:
        item.config.stash.setdefault(TIMED_OUT_TEST_KEY, item.nodeid)
    return report


def pytest_runtest_setup(item):
    """After one timeout, fail each test of a server at once, since it could wait just as long."""
    timed_out_test = item.config.stash.get(TIMED_OUT_TEST_KEY, None)
    if timed_out_test and {"browser", "server"} & set(item.fixturenames):
        pytest.fail(f"not run, because {timed_out_test} timed out", pytrace=False)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never became true"
        time.sleep(0.01)
    return result


def fetch_path(port, path, **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS)
    connection.request("GET", path, headers=headers)
    return connection.getresponse()


def encode_event(screen, event_type, **arguments):
    return json.dumps({"screen": screen, "event": {"type": event_type, **arguments}})


class Server:
    """The app on a thread, where it shares the loaded solver and battle engine with the tests."""

    def __init__(self, hangar):
        self.hangar, self.port = hangar, 0
        self.start()

    def start(self):
        self.service = AppService(self.hangar)
        credentials = load_credentials(self.hangar, self.service.private_directory)
        listener = socket.create_server(("127.0.0.1", self.port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.port, self.token = listener.getsockname()[1], credentials.token
        self.address = f"http://127.0.0.1:{self.port}"
        self.cookie = f"{credentials.cookie_name}={self.token}"
        self.uvicorn = create_server(self.service, self.port, credentials)
        self.thread = threading.Thread(target=self.uvicorn.run, args=[[listener]], daemon=True)
        self.thread.start()

    def stop(self):
        wait_until(lambda: self.uvicorn.started)
        self.uvicorn.should_exit = True
        self.thread.join()
        self.service.history.close()

    def fetch_path(self, path, **headers):
        return fetch_path(self.port, path, **{"Cookie": self.cookie} | headers)

    def open_socket(self, **headers):
        headers = {"Cookie": self.cookie, "Origin": self.address} | headers
        return connect(
            f"ws://127.0.0.1:{self.port}/events",
            additional_headers={name: value for name, value in headers.items() if value},
            open_timeout=TIMEOUT_SECONDS,
            ping_interval=None,
            proxy=None,
        )

    def send_event(self, screen, event_type, **arguments):
        with self.open_socket() as websocket:
            websocket.send(encode_event(screen, event_type, **arguments))
            return next(reply for reply in map(json.loads, websocket) if "progress" not in reply)


class BrowserTab:
    """A page in Chromium. Each action waits until the event queue is empty."""

    def __init__(self, page):
        self.page = page

    def wait_until_idle(self):
        # An observer returns at once, where `expect` polls at growing intervals.
        self.page.evaluate(WAIT_UNTIL_IDLE)

    def press_button(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()
        self.wait_until_idle()

    def open_fold(self, summary):
        self.page.locator("summary", has_text=summary).first.click()
        self.page.wait_for_selector("[data-lazy][open] > summary:only-child", state="detached")
        self.wait_until_idle()

    def enter_text(self, element_id, text):
        self.get_element(element_id).fill(text)
        self.get_element(element_id).blur()
        self.wait_until_idle()

    def get_element(self, element_id):
        return self.page.locator(f'[id="{element_id}"]')

    def get_text(self, element_id="screen"):
        return " ".join(self.get_element(element_id).inner_text().split())


@pytest.fixture(autouse=True)
def state_directory(tmp_path, monkeypatch):
    """Redirects only the state directory: the engine's cache must stay where it was compiled."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture(scope="package", autouse=True)
def memoize_previews():
    """Build each distinct preview once. It is a pure function, and most of the cost of a page."""
    previews = {}

    def get_preview(report, key, value):
        cache_key = (report.rulebook, report.design.model_dump_json(), key, repr(value))
        if cache_key not in previews:
            previews[cache_key] = build_preview(report, key, value)
        return previews[cache_key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sfopt.app.editor.build_preview", get_preview)
        yield


@pytest.fixture
def server(tmp_path):
    running = Server(tmp_path / "hangar")
    yield running
    running.stop()


@pytest.fixture(scope="package")
def browser():
    if not (path := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("no Chromium is installed, so the app's browser tests are skipped")
    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=OFFLINE, timeout=TIMEOUT_SECONDS * 1000
        )


@pytest.fixture(scope="package")
def blank_page(browser):
    """Keeps one window open for every test, since a window costs several times as much as a tab."""
    context = browser.new_context()
    context.set_default_timeout(TIMEOUT_SECONDS * 1000)
    return context.new_page()


@pytest.fixture
def open_page(blank_page, server):
    """Opens a screen in a new tab. No tab may meet a script error, or load from another host."""
    context, errors = blank_page.context, []
    listeners = {
        "weberror": lambda error: errors.append(error.error),
        "request": lambda r: r.url.startswith(server.address) or errors.append(r.url),
    }
    for event, listener in listeners.items():
        context.on(event, listener)
    name, _, value = server.cookie.partition("=")
    context.add_cookies([{"name": name, "value": value, "url": server.address}])

    def open_screen(screen=""):
        page = context.new_page()
        page.goto(f"{server.address}/{screen}")
        return BrowserTab(page)

    yield open_screen
    for page in set(context.pages) - {blank_page}:
        page.close()
    for event, listener in listeners.items():
        context.remove_listener(event, listener)
    context.clear_cookies()
    context.clear_permissions()
    assert errors == []


@pytest.fixture
def service(tmp_path):
    app_service = AppService(tmp_path)
    yield app_service
    app_service.history.close()


@pytest.fixture
def open_tab(service):
    """Opens a screen without a browser."""
    return partial(Tab, service)
