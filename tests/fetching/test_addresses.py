"""The address rule as a pure function. Nothing here opens a socket."""

from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.addresses import is_public, literal_address
from classificoogle.fetching.resolver import public_addresses

NOT_PUBLIC = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.255.0.9 169.254.7.7 172.16.0.1 172.31.255.255
    192.0.0.8 192.0.2.1 192.168.1.1 198.18.0.1 203.0.113.5 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fc00::1 fd12::1 fec0::1 ff02::1 2001:db8::1 2001::1 ::127.0.0.1 64:ff9b:1::1
"""
PUBLIC = "11.0.0.1 100.128.0.1 172.15.255.255 172.32.0.1 223.255.255.1 2600::1 2a00::1"


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_special_addresses_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", PUBLIC.split())
def test_their_neighbours_are(address):
    assert is_public(ip_address(address))


@given(st.ip_addresses(v=4))
def test_an_address_wrapped_in_ipv6_is_judged_as_itself(address):
    six_to_four = IPv6Address(b"\x20\x02" + address.packed + bytes(10))
    for wrapped in (
        ip_address(f"::ffff:{address}"),
        ip_address(f"64:ff9b::{address}"),
        six_to_four,
    ):
        assert is_public(wrapped) == is_public(address)


@given(st.ip_addresses(v=4))
def test_every_spelling_of_an_address_is_understood(address):
    a, b, c, d = address.packed
    for spelling in (
        str(int(address)),
        hex(int(address)),
        f"0{a:o}.0{b:o}.0{c:o}.0{d:o}",
        f"0X{a:X}.{b}.{c * 256 + d}",
        f"{address}.",
    ):
        assert literal_address(spelling) == address


@pytest.mark.parametrize("host", ["localhost", "3com.example", "1.2.3.4.example", "0xfox"])
def test_names_are_not_addresses(host):
    assert literal_address(host) is None


@pytest.mark.parametrize("host", ["1.2.3.4.5", "256.1.1.1", "a.1", "09.1.1.1", "1::2::3"])
def test_a_broken_address_is_not_taken_for_a_name(host):
    with pytest.raises(ValueError, match=r"address|::"):
        literal_address(host)


def test_only_the_public_addresses_of_a_host_are_kept():
    public, private = IPv4Address("11.0.0.1"), IPv4Address("10.0.0.1")
    assert public_addresses("mixed.test", [private, public]) == [public]
    with pytest.raises(ClassificoogleError, match="option `allow_private_urls`") as raised:
        public_addresses("inside.test", [private])
    assert raised.value.code == "private_address"
