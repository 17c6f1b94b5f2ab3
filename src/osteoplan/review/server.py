"""Serving the page, to this machine alone."""

import socket
from pathlib import Path

import uvicorn

from osteoplan.errors import InputError
from osteoplan.review.app import build_app
from osteoplan.review.guard import LOOPBACK, Guard


class Server:
    """Listens as soon as it is made, and answers once it is run.

    Args:
        root: A plan's folder, or a folder of them.
        port: 0 takes any that is free.
    """

    def __init__(self, root: Path, port: int = 0) -> None:
        self.guard = Guard(port)
        # Addresses hold the token, so they are not logged.
        config = uvicorn.Config(
            build_app(root, self.guard), log_level="warning", access_log=False, proxy_headers=False
        )
        try:
            self.socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise InputError(f"Port {port} is taken or reserved. Give another --port.") from error
        self.socket.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
        )  # or each reply waits 40 ms
        self.guard.port = self.socket.getsockname()[1]
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Answer until interrupted or stopped."""
        self._server.run([self.socket])

    def stop(self) -> None:
        """Make `run` return."""
        self._server.should_exit = True
