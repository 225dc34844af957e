"""Token authentication, Host and Origin checks, and the security headers of every response."""

import hmac

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from sfopt.app.credentials import Credentials
from sfopt.app.rendering import render_template

LOOPBACK_ADDRESS = "127.0.0.1"
TOKEN_PARAMETER = "token"
# The longest lifetime that browsers accept.
COOKIE_MAX_AGE_SECONDS = 400 * 24 * 60 * 60
CSP_HEADER = "Content-Security-Policy"
DEFAULT_HEADERS = {
    CSP_HEADER: "default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none';"
    " base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
# A sheet or a replay has inline styles and scripts, so it runs in an opaque origin.
SANDBOX_HEADERS = {
    CSP_HEADER: "sandbox allow-scripts allow-modals; default-src 'none'; img-src data:;"
    " style-src 'unsafe-inline'; script-src 'unsafe-inline'; frame-ancestors 'self'"
}


class AuthMiddleware:
    """Rejects a request or WebSocket that lacks the token, or has a foreign Host or Origin."""

    def __init__(self, app: ASGIApp, port: int, credentials: Credentials) -> None:
        self.app, self.credentials = app, credentials
        self.allowed_hosts = {
            f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK_ADDRESS, "localhost")
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle or reject one connection, and add `DEFAULT_HEADERS` to the response."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in DEFAULT_HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await self._select_handler(HTTPConnection(scope))(scope, receive, send_with_headers)

    def _select_handler(self, connection: HTTPConnection) -> ASGIApp:
        is_same_origin, has_token = self._is_same_origin(connection), self._has_token(connection)
        if connection.scope["type"] == "websocket":
            return self.app if is_same_origin and has_token else WebSocketClose()
        if not is_same_origin:
            return PlainTextResponse("The request's Host or Origin header is not sfopt's.", 403)
        if not has_token:
            return HTMLResponse(render_template("token-required.html"), 403)
        if TOKEN_PARAMETER in connection.query_params:
            return self._build_login_redirect(connection)
        return self.app

    def _is_same_origin(self, connection: HTTPConnection) -> bool:
        host, origin = connection.headers.get("host"), connection.headers.get("origin")
        # A browser sends no Origin when it navigates, and always sends one with a WebSocket.
        is_navigation = origin is None and connection.scope["type"] == "http"
        return host in self.allowed_hosts and (is_navigation or origin == f"http://{host}")

    def _has_token(self, connection: HTTPConnection) -> bool:
        candidates = (
            connection.query_params.get(TOKEN_PARAMETER, ""),
            connection.cookies.get(self.credentials.cookie_name, ""),
        )
        expected = self.credentials.token.encode()
        return any(hmac.compare_digest(candidate.encode(), expected) for candidate in candidates)

    def _build_login_redirect(self, connection: HTTPConnection) -> Response:
        """Set the cookie, and redirect to the same URL without the token."""
        url = connection.url.remove_query_params(TOKEN_PARAMETER)
        response = RedirectResponse(url, 303, {"Cache-Control": "no-store"})
        response.set_cookie(
            self.credentials.cookie_name,
            self.credentials.token,
            max_age=COOKIE_MAX_AGE_SECONDS,
            httponly=True,
            # A Strict cookie is not sent on a navigation that starts at the redirect file.
            samesite="lax",
        )
        return response
