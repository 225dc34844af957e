"""Opening the browser without putting the token on its command line, which any user can read."""

import tempfile
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread, Timer

from sfopt.app.private_files import is_private_file
from sfopt.app.rendering import render_template

SNAP_BIN_DIRECTORY = Path("/snap/bin")
SNAP_BROWSERS = ("firefox", "chromium", "brave", "opera", "vivaldi")
REDIRECT_FILE_LIFETIME_SECONDS = 300


@contextmanager
def open_browser(login_url: str, base_url: str, private_directory: Path) -> Iterator[None]:
    """Open a private file that redirects to `login_url`, and delete the file afterwards.

    If no such file can be written, open `base_url`, which works if the browser has the cookie.
    """
    path = _write_redirect_file(login_url, private_directory)
    Thread(target=webbrowser.open, args=[path.as_uri() if path else base_url], daemon=True).start()
    # The timer covers an app that is later killed, and so never leaves this block.
    timer = Timer(REDIRECT_FILE_LIFETIME_SECONDS, _delete_file, [path])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        _delete_file(path)


def _write_redirect_file(url: str, private_directory: Path) -> Path | None:
    # None selects the system's temporary directory.
    directories: list[Path | None] = [None, private_directory]
    if any((SNAP_BIN_DIRECTORY / name).exists() for name in SNAP_BROWSERS):
        # A snap can read neither the system's /tmp nor a hidden directory in the home directory.
        directories.insert(0, Path.home())
    for directory in directories:
        path = None
        try:
            with tempfile.NamedTemporaryFile(
                prefix="open-sfopt-", suffix=".html", dir=directory, delete=False
            ) as file:
                path = Path(file.name)
                if is_private_file(path.stat()):
                    file.write(render_template("redirect.html", url=url).encode())
                    return path
        except OSError:
            pass
        _delete_file(path)
    return None


def _delete_file(path: Path | None) -> None:
    if path:
        with suppress(OSError):
            path.unlink()
