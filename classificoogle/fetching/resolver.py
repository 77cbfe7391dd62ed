"""DNS look-ups that wait for no other look-up, and that apply the address rule."""

import asyncio
import socket
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from ipaddress import ip_address

from aiohttp.abc import AbstractResolver, ResolveResult

from classificoogle.fetching.addresses import IpAddress, is_public
from classificoogle.fetching.failures import FetchError

# Gives the addresses of a host name or raises OSError. It may block.
Lookup = Callable[[str], list[str]]


def system_lookup(host: str) -> list[str]:
    return [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def public_addresses(host: str, addresses: Iterable[IpAddress]) -> list[IpAddress]:
    """Those of a host's addresses that may be connected to; an error if there is none."""
    if public := [address for address in addresses if is_public(address)]:
        return public
    raise FetchError(
        "private_address",
        f"{host} is not a public address. To fetch from your own network, "
        "the program must be started with the option `allow_private_urls`.",
    )


class Resolver(AbstractResolver):
    """aiohttp connects to exactly the addresses that it gets from here, so a name cannot pass
    the check with one address and be connected to at another."""

    def __init__(self, lookup: Lookup, allow_private: bool) -> None:
        self._lookup = lookup
        self._allow_private = allow_private

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        addresses = [ip_address(address) for address in await self._look_up(host)]
        if not self._allow_private:
            addresses = public_addresses(host, addresses)
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=socket.AF_INET6 if address.version == 6 else socket.AF_INET,
                proto=socket.IPPROTO_TCP,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in addresses
        ]

    async def close(self) -> None:
        """Nothing is held: each look-up's thread ends by itself."""

    async def _look_up(self, host: str) -> list[str]:
        # getaddrinfo cannot be cancelled and takes many seconds over a dead domain. In a pool, a
        # few of those would fill every thread, and would keep the process from exiting.
        answer: Future[list[str]] = Future()
        answer.set_running_or_notify_cancel()

        def run() -> None:
            try:
                answer.set_result(self._lookup(host))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=run, name="dns", daemon=True).start()
        return await asyncio.wrap_future(answer)
