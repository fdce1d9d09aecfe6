"""Runs the server: reserves its port, warms the model up, listens, and stops on a signal."""

import asyncio
import ipaddress
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from keras_nli.errors import UserError
from keras_nli.server.app import create_app
from keras_nli.server.connections import Connection
from keras_nli.server.service import Service


@contextmanager
def reserve_port(host: str, port: int) -> Iterator[socket.socket]:
    """Yield a socket that is bound but refuses connections until the server listens on it.

    A port that is taken is thus reported before a large model is loaded, not after.
    """
    with _explaining_failure(host, port):
        # asyncio turns off Nagle's algorithm, which delays answers by 40 ms, only on sockets that
        # name TCP as their protocol.
        addresses = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP
        )
        # For a name of both kinds, such as localhost, IPv4 is what more clients try.
        family, kind, protocol, _, address = min(addresses, key=lambda a: a[0] != socket.AF_INET)
        listener = socket.socket(family, kind, protocol)
    with listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        with _explaining_failure(host, port):
            listener.bind(address)
        yield listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


class Server(uvicorn.Server):
    """Serves one model on a reserved port. `on_ready` is called once requests are accepted.

    On SIGTERM or Ctrl-C, it closes the port and answers the requests that it has. Those that are
    not done in `max_stop_seconds` get a 503.
    """

    def __init__(
        self, service: Service, listener: socket.socket, on_ready: Callable[[], None]
    ) -> None:
        config = uvicorn.Config(
            create_app(service, is_loopback(listener)),
            http=Connection,
            # Past this, uvicorn stops waiting for clients that do not read their answers.
            timeout_graceful_shutdown=int(service.settings.max_stop_seconds) + 3,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
        )
        super().__init__(config)
        self._service, self._listener, self._on_ready = service, listener, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await self._service.warm_up()
        if self.should_exit:
            return
        with _explaining_failure(*self._listener.getsockname()[:2]):
            await super().startup([self._listener])
        self._on_ready()

    async def on_tick(self, counter: int) -> bool:
        """uvicorn calls this ten times a second."""
        self._service.admission.look_for_lost_clients()
        for connection in self.server_state.connections:
            assert isinstance(connection, Connection)
            connection.close_if_idle(self._service.settings)
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        seconds, admission = self._service.settings.max_stop_seconds, self._service.admission
        asyncio.get_running_loop().call_later(seconds, admission.drop_all)
        await super().shutdown(sockets)


def exit_cleanly_on_sigterm() -> None:
    """Make SIGTERM end the process with status 0.

    While it runs, uvicorn holds the signal back until it has answered its requests.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


@contextmanager
def _explaining_failure(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or "That is not a host's name"
        raise UserError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --host or --port."
        ) from None
