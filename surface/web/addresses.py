"""The addresses at which a phone might reach this machine."""

import socket
from ipaddress import ip_address

import psutil


def lan_addresses() -> dict[str, str]:
    """The name of the interface, for each IPv4 address but loopback's."""
    return {
        entry.address: interface
        for interface, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET and not ip_address(entry.address).is_loopback
    }


def obvious_address() -> str | None:
    """A public address, or one of several, is for the user to choose."""
    addresses = list(lan_addresses())
    return addresses[0] if len(addresses) == 1 and not ip_address(addresses[0]).is_global else None
