"""The address rule: which IP addresses a fetch may connect to. No I/O."""

import re
import socket
from ipaddress import IPv4Address, IPv6Address, ip_network

IpAddress = IPv4Address | IPv6Address

# IANA's special-purpose registries. `ipaddress.is_global` differs between patch releases of
# Python, and passes multicast and the IPv6 forms that wrap a private IPv4 address.
_SPECIAL = tuple(
    ip_network(network)
    for network in (
        "0.0.0.0/8",  # This network; connecting to it reaches this machine.
        "10.0.0.0/8",
        "100.64.0.0/10",  # Carrier-grade NAT
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's platform address, outside every private range
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",  # Multicast, reserved and broadcast
        "2001::/23",  # Protocol assignments, Teredo among them
        "2001:db8::/32",
        "3fff::/20",
    )
)
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_NUMBER = r"(?:0x[0-9a-f]*|[0-9]+)"


def is_public(address: IpAddress) -> bool:
    """Whether `address` is a host on the public internet."""
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if wrapped := address.ipv4_mapped or address.sixtofour:
            return is_public(wrapped)
        if address not in _GLOBAL_UNICAST:
            return False
    return not any(address in network for network in _SPECIAL)


def literal_address(host: str) -> IpAddress | None:
    """The address that `host` spells out, or None for a name.

    As in the WHATWG URL standard, `2130706433`, `0x7f.1` and `0177.0.0.1` are all `127.0.0.1`,
    and a host that ends in a number but is no address raises ValueError.
    """
    if ":" in host:
        return IPv6Address(host.partition("%")[0])
    host = host.rstrip(".").lower()
    if not re.fullmatch(_NUMBER, host.rpartition(".")[2]):
        return None
    if re.fullmatch(rf"{_NUMBER}(?:\.{_NUMBER}){{0,3}}", host):
        try:
            return IPv4Address(socket.inet_aton(host))
        except OSError:
            pass
    raise ValueError(f"{host} is not an IP address")
