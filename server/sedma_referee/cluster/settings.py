"""What `--cluster` and its companions say, checked before anything is stored or connected."""

import importlib.util
import re
import ssl
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..text import is_loopback_address

MOST_LOCAL_WORKERS = 256
KEEP_FILES_MINUTES = 15
"""How long a worker keeps a bot's files after it last began to play them."""

_ADDRESS = re.compile(r"(?:(tcp|tls)://)?([\w.-]+|\[[0-9a-f:.]+\]):([0-9]{1,5})/?", re.ASCII)
_TLS_FLAGS = "--cluster-ca, --cluster-cert and --cluster-key"


@dataclass(frozen=True)
class ClusterSettings:
    address: str
    ca: Path | None = None
    certificate: Path | None = None
    key: Path | None = None

    def __post_init__(self) -> None:
        if importlib.util.find_spec("distributed") is None:
            raise InputError(
                "--cluster needs Dask; in the referee's clone, run: pip install '.[cluster]'"
            )
        files = (self.ca, self.certificate, self.key)
        if any(files) and not all(files):
            raise InputError(f"{_TLS_FLAGS} go together")
        text = self.address.strip().lower()
        is_local = text.partition(":")[0] == "local"
        object.__setattr__(self, "address", self._local(text) if is_local else self._remote(text))
        if self.ca is not None:
            self._check_files()

    @property
    def local_workers(self) -> int:
        """The N of `local:N`, or 0 for a cluster that somebody else has started."""
        kind, _, number = self.address.partition(":")
        return int(number) if kind == "local" else 0

    def _local(self, text: str) -> str:
        number = re.fullmatch(r"local: *([0-9]{1,4})", text)
        if not number or not 1 <= int(number[1]) <= MOST_LOCAL_WORKERS:
            raise InputError(
                f"--cluster local:N needs a number of workers from 1 to {MOST_LOCAL_WORKERS}, "
                f"as in local:2, not {self.address[:100]!r}"
            )
        if self.ca is not None:
            raise InputError(f"--cluster local:N stays on this machine; leave out {_TLS_FLAGS}")
        return f"local:{number[1]}"

    def _remote(self, text: str) -> str:
        parts = _ADDRESS.fullmatch(text)
        if not parts or not 1 <= int(parts[3]) <= 65535:
            raise InputError(
                "--cluster must be local:N or a scheduler's address, as in tls://HOST:8786, "
                f"not {self.address[:100]!r}"
            )
        scheme, host, port = parts.groups()
        host = "127.0.0.1" if host == "localhost" else host
        if self.ca is not None:
            if scheme == "tcp":
                raise InputError(f"with {_TLS_FLAGS}, the address must begin with tls://")
            return f"tls://{host}:{port}"
        if scheme == "tls":
            raise InputError(f"--cluster {text} needs {_TLS_FLAGS}")
        if not is_loopback_address(host.strip("[]")):
            raise InputError(
                f"--cluster {text} is beyond loopback, where mutual TLS is required: whoever "
                "reaches a Dask scheduler can run code on its workers and read the cards. "
                f"Start the cluster with TLS, and give tls://{host}:{port} with {_TLS_FLAGS}"
            )
        return f"tcp://{host}:{port}"

    def _check_files(self) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            context.load_verify_locations(self.ca)
        except OSError as error:
            raise _unusable(f"--cluster-ca {self.ca}", error, "a certificate in PEM") from None
        try:
            context.load_cert_chain(str(self.certificate), self.key, password="")
        except OSError as error:
            flags = f"--cluster-cert {self.certificate} with --cluster-key {self.key}"
            wanted = "a certificate and its key, in PEM and with no password"
            raise _unusable(flags, error, wanted) from None


def _unusable(flags: str, error: OSError, wanted: str) -> InputError:
    cause = f"that is not {wanted}" if isinstance(error, ssl.SSLError) else error.strerror
    return InputError(f"cannot use {flags}: {cause}")
