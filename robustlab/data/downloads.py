"""Fetching a named dataset's files. A file gets its name only once its checksum is right."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robustlab.errors import Cancelled, RobustLabError
from robustlab.files import writing
from robustlab.progress import Progress

if TYPE_CHECKING:
    from requests import Session

_TIMEOUT_S = 30
_CHUNK = 1 << 17
_AS_STORED = {"Accept-Encoding": "identity"}


@dataclass(frozen=True, slots=True)
class Download:
    url: str
    checksum: str
    """As `algorithm:digest`."""

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


def fetch(title: str, downloads: Sequence[Download], folder: Path, progress: Progress) -> None:
    """Downloads those files that `folder` lacks, or holds in a damaged copy."""
    for download in downloads:
        target = folder / download.name
        if target.is_file() and _is_intact(target, download):
            continue
        with writing(target) as arriving:
            problem = _transfer(download.url, arriving, f"Downloading {download.name}", progress)
            if not problem and not _is_intact(arriving, download):
                problem = "what arrived does not match its checksum"
            if problem:
                addresses = " and ".join(download.url for download in downloads)
                raise RobustLabError(
                    f"Cannot download {title}: {problem}. Try again, or fetch {addresses} by hand "
                    "and simply open what you saved, like any other data."
                )


def _is_intact(path: Path, download: Download) -> bool:
    algorithm, _, digest = download.checksum.partition(":")
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest() == digest


def _transfer(url: str, target: Path, stage: str, progress: Progress) -> str | None:
    """Returns what went wrong, if anything did."""
    import requests

    progress.update(stage)
    get = partial(_session().get, url, headers=_AS_STORED, stream=True, timeout=_TIMEOUT_S)
    try:
        with progress.wait_for(get) as response, target.open("wb") as file:
            if not response.ok:
                return f"the server answered {response.status_code} {response.reason}"
            total = int(response.headers.get("Content-Length", 0))
            chunks = response.iter_content(_CHUNK)
            try:
                while chunk := progress.wait_for(lambda: next(chunks, b"")):
                    file.write(chunk)
                    progress.update(stage, file.tell(), total, f"{file.tell() / 1e6:.1f} MB")
            except Cancelled:
                with suppress(ValueError, RuntimeError, OSError):  # it may just have ended
                    response.raw.shutdown()  # or closing would wait for the pending read
                raise
    except requests.RequestException as error:
        if isinstance(error, requests.exceptions.SSLError) and "certificate" in str(error).lower():
            return (
                "the server's certificate is not trusted. Check this computer's clock and, if your "
                "network inspects traffic, add its certificate to the system's trusted ones"
            )
        return "the server cannot be reached, or the connection broke"
    return None


def _session() -> Session:
    """It trusts the system's certificates, among which a workplace installs its own."""
    import ssl

    import requests
    import truststore

    class Adapter(requests.adapters.HTTPAdapter):
        def build_connection_pool_key_attributes(self, *request: Any, **options: Any) -> Any:
            host, settings = super().build_connection_pool_key_attributes(*request, **options)
            return host, {**settings, "ssl_context": truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}

    session = requests.Session()
    session.mount("https://", Adapter())
    return session
