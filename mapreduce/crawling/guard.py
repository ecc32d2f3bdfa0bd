"""Keeps a crawl out of private address space."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from mapreduce.settings import Settings

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")


def is_public(address: str) -> bool:
    """Whether an IP address is that of one host on the open internet."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # These carry an IPv4 address, and a gateway delivers to it.
        inner = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner is None:
            return ip in _GLOBAL_UNICAST and ip.is_global
        ip = inner
    # Python before 3.11.10 takes most of 192.0.0.0/24, where a cloud keeps its metadata, as global.
    return ip.is_global and not ip.is_multicast and ip.packed[:3] != b"\xc0\0\0"


class Guard:
    """Judges each address just before a connection to it, whatever name or redirect led there."""

    def __init__(self, settings: Settings, trusted: bool, named: Collection[str] = ()) -> None:
        self._off = settings.allow_private_urls
        self._trusted = trusted
        self._named = named
        self._public: set[str] = set()

    def refusal(self, address: str, host: str) -> str | None:
        """Why this address of a host may not be connected to, or None if it may."""
        # A host that the user named is private by their choice, unless it was public before.
        led_here = host in self._public if host in self._named else bool(self._public)
        if is_public(address):
            self._public.add(host)
        elif not self._off and not self._trusted:
            return (
                "refused: it is a loopback, private or link-local address, which this server"
                " crawls only if its operator allows that (LEXMILL_ALLOW_PRIVATE_URLS)"
            )
        elif not self._off and led_here:
            return (
                "refused: a public site led to a loopback, private or link-local address;"
                " set LEXMILL_ALLOW_PRIVATE_URLS=1 to allow that"
            )
        return None
