"""The proxy that the environment names for an address."""

import contextlib
import urllib.request
from ipaddress import ip_address, ip_network

from yarl import URL

from core.errors import RegradeError


def proxy_for(url: URL) -> str | None:
    """aiohttp's `trust_env` knows no ALL_PROXY or range, and takes a thread for every request."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or _is_direct(url, proxies.get("no", "")):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not proxy.startswith("http"):
        raise RegradeError(
            f"The environment names a {proxy.partition(':')[0]} proxy, and Regrade can use only an "
            f"HTTP one. Set {url.scheme.upper()}_PROXY to one, or add {url.host} to NO_PROXY."
        )
    return proxy


def _is_direct(url: URL, exempt: str) -> bool:
    host = url.host or ""
    if host == "localhost" or urllib.request.proxy_bypass(f"{host}:{url.port}"):
        return True
    try:
        address = ip_address(host)
    except ValueError:
        return False
    for entry in exempt.split(","):
        with contextlib.suppress(ValueError):
            if address in ip_network(entry.strip(), strict=False):
                return True
    return address.is_loopback or address.is_unspecified
