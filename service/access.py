"""Who may come in, and as which tenant."""

import hashlib
import hmac
import re

from service.problems import Forbidden, Unauthorized

_LOOPBACK_HOST = re.compile(rb"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_GUARDED = ("/v1", "/metrics")


class Access:
    def __init__(self, tenants_by_key: dict[str, str]) -> None:
        # Digests are all one length, so comparing them tells nothing of a key's length either.
        self._keys = [(hashlib.sha256(key.encode()).digest(), tenant) for key, tenant in tenants_by_key.items()]

    def tenant_of(self, path: str, headers: dict[bytes, bytes]) -> str | None:
        """None on the routes that hold no data, where no key is needed."""
        if not self._keys:
            _refuse_other_sites(headers)
            return "default"
        if not path.startswith(_GUARDED):
            return None
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        offered = hashlib.sha256(key.strip()).digest()
        tenants = [tenant for digest, tenant in self._keys if hmac.compare_digest(digest, offered)]
        if not tenants or scheme.lower() != b"bearer":
            raise Unauthorized("unauthorized", "Send a valid API key, as the header `Authorization: Bearer KEY`.")
        return tenants[0]


def _refuse_other_sites(headers: dict[bytes, bytes]) -> None:
    """Without keys, any page in the user's browser could call in, directly or by rebinding its name to loopback."""
    host = headers.get(b"host", b"")
    if not _LOOPBACK_HOST.fullmatch(host) or headers.get(b"origin", b"http://" + host) != b"http://" + host:
        detail = "A server without keys answers only to localhost and its own pages. Set CENTROIDAL_API_KEYS."
        raise Forbidden("foreign_origin", detail)
