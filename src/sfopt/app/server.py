"""The app's HTTP routes and event socket, and the server that runs them."""

import asyncio
import gc
import logging
import os
import socket
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from urllib.parse import quote

import platformdirs
import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import Scope
from starlette.websockets import WebSocket, WebSocketDisconnect
from typing_extensions import override

from sfopt.app.auth import LOOPBACK_ADDRESS, SANDBOX_HEADERS, TOKEN_PARAMETER, AuthMiddleware
from sfopt.app.browser import open_browser
from sfopt.app.credentials import Credentials, load_credentials
from sfopt.app.rendering import render_template
from sfopt.app.screen import ViewState
from sfopt.app.screens import SCREENS
from sfopt.app.service import AppService, parse_command
from sfopt.common.errors import InputError
from sfopt.solver.clock import Clock
from sfopt.solver.cpsat import SOLVER_MODULE
from sfopt.storage.files import MAX_FILE_BYTES

DEFAULT_PORT = 8421
MAX_JOB_COUNT = 64
PROGRESS_INTERVAL_SECONDS = 0.2
MAX_EVENT_BYTES = 8 * MAX_FILE_BYTES
VIEW_PARAMETERS = ViewState.model_fields.keys() - {"open_folds", "offscreen_regions"}
STATIC_DIRECTORIES: list[str | tuple[str, str]] = [
    ("sfopt.app", "static"),
    ("sfopt.output.replay", "static"),
]
MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


class TypedStaticFiles(StaticFiles):
    """Takes types from `MEDIA_TYPES`, because on Windows `mimetypes` can map .js to text/plain."""

    @override
    def file_response(
        self,
        full_path: str | os.PathLike[str],
        stat_result: os.stat_result,
        scope: Scope,
        status_code: int = 200,
    ) -> Response:
        """Return the response for the file at `full_path`."""
        response = super().file_response(full_path, stat_result, scope, status_code)
        if media_type := MEDIA_TYPES.get(Path(full_path).suffix):
            response.headers["Content-Type"] = media_type
        return response


def build_application(service: AppService, port: int, credentials: Credentials) -> Starlette:
    """Return the routes: each screen's page and downloads, and one socket for events."""
    executor = ThreadPoolExecutor(MAX_JOB_COUNT)

    def serve_page(request: Request) -> Response:
        query = request.query_params
        view = ViewState.read({key: query[key] for key in VIEW_PARAMETERS if key in query})
        html = service.render_page(_parse_screen(request), _parse_step(request), view)
        # The solver loads after the page is sent, so that the first page does not wait for it.
        return HTMLResponse(html, background=BackgroundTask(import_module, SOLVER_MODULE))

    def serve_download(request: Request) -> Response:
        name, item = request.path_params["name"], request.query_params.get("item", "")
        try:
            content, file_name = service.build_download(
                _parse_screen(request), _parse_step(request), name, item
            )
        except InputError as error:
            return HTMLResponse(render_template("download-error.html", error=error), 404)
        if not file_name:
            return HTMLResponse(content, headers=SANDBOX_HEADERS)
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name)}"}
        return Response(content, media_type="application/octet-stream", headers=headers)

    async def serve_event(websocket: WebSocket) -> None:
        await websocket.accept()
        with suppress(WebSocketDisconnect):
            message, clock = await websocket.receive_text(), Clock()
            job = asyncio.wrap_future(executor.submit(_execute_message, service, message, clock))
            await _report_progress(job, websocket, clock)

    routes = [
        Route("/", lambda request: RedirectResponse(f"/{next(iter(SCREENS))}")),
        WebSocketRoute("/events", serve_event),
        Mount("/static", TypedStaticFiles(packages=STATIC_DIRECTORIES)),
        Route("/{screen}", serve_page),
        Route("/{screen}/{name}", serve_download),
    ]
    auth = Middleware(AuthMiddleware, port=port, credentials=credentials)
    return Starlette(routes=routes, middleware=[auth])


def _parse_screen(request: Request) -> str:
    if request.path_params["screen"] not in SCREENS:
        raise HTTPException(404)
    return str(request.path_params["screen"])


def _parse_step(request: Request) -> int | None:
    text = request.query_params.get("step", "")
    return int(text) if text.isdecimal() and len(text) < 16 else None


def _execute_message(service: AppService, message: str, clock: Clock) -> Mapping[str, object]:
    """Return the reply to `message`. Every message gets one, or the client would send it again."""
    try:
        return service.execute_command(parse_command(message), clock)._asdict()
    except InputError as error:
        return {"error": str(error)}
    except Exception:
        logging.getLogger(__name__).exception("An event handler failed")
        return {"error": "sfopt failed on that action. Its terminal shows the error."}


async def _report_progress(
    job: "asyncio.Future[Mapping[str, object]]", websocket: WebSocket, clock: Clock
) -> None:
    """Send progress until `job` ends, and then its reply. Any message or a disconnect stops it."""
    stop_message = asyncio.ensure_future(websocket.receive())
    stop_message.add_done_callback(lambda _: clock.stop())
    try:
        while not (await asyncio.wait([job], timeout=PROGRESS_INTERVAL_SECONDS))[0]:
            await websocket.send_json({"progress": render_template("progress.html", clock=clock)})
        await websocket.send_json(job.result())
    finally:
        stop_message.cancel()


def create_server(service: AppService, port: int, credentials: Credentials) -> uvicorn.Server:
    """Return a server for the app, to be run on a socket that listens on `port`."""
    config = uvicorn.Config(
        build_application(service, port, credentials),
        lifespan="off",
        # At the level "info", uvicorn logs each URL, and the first contains the token.
        log_level="warning",
        proxy_headers=False,
        timeout_graceful_shutdown=1,
        ws="websockets-sansio",
        ws_max_size=MAX_EVENT_BYTES,
        ws_per_message_deflate=False,
    )
    return uvicorn.Server(config)


def serve_app(
    directory: Path | None, port: int | None, print_line: Callable[[str], None], *, browser: bool
) -> None:
    """Run the app until it is interrupted. `directory` defaults to the user's data directory."""
    service = AppService(directory) if directory else _open_default_service()
    with _create_listener(port) as listener, ExitStack() as cleanup:
        cleanup.callback(service.history.retry_file)
        credentials = load_credentials(service.hangar.directory, service.private_directory)
        port = listener.getsockname()[1]
        base_url = f"http://{LOOPBACK_ADDRESS}:{port}/"
        login_url = f"{base_url}?{TOKEN_PARAMETER}={credentials.token}"
        print_line(f"sfopt is at {login_url} (Ctrl-C stops it)")
        print_line(f"Your hangar is the directory {service.hangar.directory}")
        if not credentials.is_stored:
            print_line("The token could not be stored, so the next start will have a new one.")
        for warning in service.warnings:
            print_line(warning)
        if browser:
            cleanup.enter_context(open_browser(login_url, base_url, service.private_directory))
        server = create_server(service, port, credentials)
        # What is loaded by now lives as long as the app, so the collector need not walk it again.
        gc.freeze()
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _open_default_service() -> AppService:
    try:
        return AppService(platformdirs.user_data_path("sfopt", appauthor=False))
    except InputError as error:
        raise InputError(f"{error}; give a writable one, as in: sfopt app FOLDER") from None


def _create_listener(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK_ADDRESS, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _create_listener(0)
        raise InputError(f"cannot listen on {port}: {error.strerror}", field="port") from None
    # Without this, a reply in two segments waits 40 ms for the first to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
