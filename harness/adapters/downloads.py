"""Files pinned by SHA-256: from the cache, else the mirror, else their home."""

import logging
import os
import shutil
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import pooch

from harness.catalog.schema import RemoteFile
from harness.contract.errors import UsageError
from harness.contract.paths import cache_dir

_SECONDS_OF_SILENCE = 30


def fetch(file: RemoteFile) -> Path:
    """The verified local copy. A good cached file costs no request; a damaged one is replaced."""
    target = cache_dir() / "data" / file.path
    pooch.get_logger().setLevel(logging.WARNING)
    failures = []
    for address in _addresses(file):
        downloader = pooch.HTTPDownloader(timeout=_SECONDS_OF_SILENCE) if _is_web(address) else _copy
        try:
            pooch.retrieve(address, f"sha256:{file.sha256}", target.name, target.parent, downloader=downloader)
        except ValueError:
            failures.append(f"  {address}: its SHA-256 is not the catalog's")
        except OSError as error:
            failures.append(f"  {address}: {_reason(error)}")
        else:
            return target
    raise UsageError(
        f"Cannot get {file.path}. Tried:\n" + "\n".join(failures) + "\n"
        "Connect to the network, or point HARNESS_DATA_MIRROR at a folder or URL that has the file. "
        "The suite `starter` runs offline."
    )


def _addresses(file: RemoteFile) -> list[str]:
    mirror = os.environ.get("HARNESS_DATA_MIRROR")
    if not mirror:
        return [file.url]
    if _is_web(mirror):
        return [f"{mirror.rstrip('/')}/{quote(file.path)}", file.url]
    folder = url2pathname(urlsplit(mirror).path) if mirror.startswith("file:") else mirror
    return [str(Path(folder).expanduser() / file.path), file.url]


def _is_web(address: str) -> bool:
    return urlsplit(address).scheme in ("http", "https")


def _copy(source: str, destination: str, _: object) -> None:
    shutil.copyfile(source, destination)


def _reason(error: OSError) -> str:
    response = getattr(error, "response", None)
    if response is not None:
        return f"HTTP {response.status_code}"
    return error.strerror if isinstance(error.strerror, str) else f"no answer ({type(error).__name__})"
