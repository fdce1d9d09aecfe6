"""Refuses the requests that another site's page makes a browser send.

Such a page can POST to any address, and the browser then names the page in `Origin`. It can also
point its own name at this server (DNS rebinding), which shows as a foreign name in `Host`.
"""

import ipaddress
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from keras_nli.server.responses import error_response


@dataclass(frozen=True)
class OriginCheck:
    """ASGI middleware that answers 403 to a foreign `Origin` or `Host`.

    Attributes:
        allowed_hosts: Names that are not foreign. One without a port stands for every port.
        loopback: Whether the server listens on loopback alone. If not, programs reach it under
            names that it cannot know, such as a container's, so it checks only the requests that
            have an `Origin`. A browser gives one to every POST.
    """

    app: ASGIApp
    allowed_hosts: Collection[str]
    loopback: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        problem = self._problem(headers.get("host", "").lower(), headers.get("origin"))
        await (error_response(403, problem) if problem else self.app)(scope, receive, send)

    def _problem(self, host: str, origin: str | None) -> str | None:
        if host and (self.loopback or origin is not None) and not self._is_own(host):
            return f"The server does not answer to the name {host}.{_advice(host)}"
        if origin is not None:
            site = origin.lower().partition("://")[2]
            if not site or not (site == host or self._is_allowed(site)):
                return f"The server does not answer pages from {origin}.{_advice(site)}"
        return None

    def _is_allowed(self, host: str) -> bool:
        return host in self.allowed_hosts or _without_port(host) in self.allowed_hosts

    def _is_own(self, host: str) -> bool:
        name = _without_port(host)
        if name == "localhost" or self._is_allowed(host):
            return True
        address = _address(name)  # Unlike a name, an address cannot be pointed elsewhere.
        return address is not None and (address.is_loopback or not self.loopback)


@lru_cache(maxsize=16)
def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return None


def _without_port(host: str) -> str:
    return re.sub(r":[0-9]+$", "", host)


def _advice(host: str) -> str:
    if not re.fullmatch(r"[\w.:\[\]-]+", host):
        return ""
    return f" If it should, start it with --allow-host {host}"
