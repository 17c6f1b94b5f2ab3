"""Who may be answered, and what a browser may do with the answer."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

LOOPBACK = "127.0.0.1"
MAX_BODY_BYTES = 2**20
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Guard:
    """Middleware that every request passes. It sets no cookie, which other ports would get."""

    port: int
    token: str = field(default_factory=lambda: secrets.token_urlsafe(32))
    ticket: str = ""

    @property
    def address(self) -> str:
        """Where a person opens the page."""
        return f"http://{LOOPBACK}:{self.port}/?token={self.token}"

    def single_use_address(self) -> str:
        """An address for starting a browser, whose command line other users can read."""
        self.ticket = secrets.token_urlsafe(32)
        return f"http://{LOOPBACK}:{self.port}/?ticket={self.ticket}"

    async def __call__(
        self, request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._stop(request) or await call_next(request)
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _stop(self, request: Request) -> Response | None:
        host, given = request.headers.get("host", ""), request.query_params
        if host not in (f"{LOOPBACK}:{self.port}", f"localhost:{self.port}"):
            return PlainTextResponse(f"Open this page at {LOOPBACK}:{self.port}.", 403)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Requests from other pages are refused.", 403)
        if self.ticket and _same(given.get("ticket", ""), self.ticket):
            self.ticket = ""
            return RedirectResponse(self.address)
        if not _same(given.get("token", ""), self.token):
            return PlainTextResponse("Open the whole address that osteoplan review printed.", 403)
        too_long = int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES
        if too_long or "transfer-encoding" in request.headers:
            return PlainTextResponse("A request must state its length, of 1 MB at most.", 413)
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
