"""Calling the `openml` package with the guards that it lacks, and keeping what it returns."""

import io
import logging
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partialmethod
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import pandas as pd
import requests

from harness.contract.digest import digest
from harness.contract.errors import UsageError
from harness.contract.paths import cache_dir, write_atomically
from harness.contract.phrasing import first_line

SECONDS_OF_SILENCE = 60
_one_at_a_time = threading.RLock()


def remembered(what: str, read: Callable[[Any], pd.DataFrame]) -> pd.DataFrame:
    """`read(openml)`, once for each server. The frame's `attrs` are kept with it.

    The package's own cache holds pickles, is written in place and takes a truncated file for a whole one. So it
    gets an empty folder each time, and the result is kept as Parquet with checksums.
    """
    with _one_at_a_time:
        openml = _imported()
        entry = cache_dir() / "data" / "openml" / digest(openml.config.server)[:8] / f"{what.replace(' ', '-')}.parquet"
        with suppress(OSError, ValueError):
            return _decoded(entry.read_bytes())
        try:
            with _guarded(openml):
                content = read(openml).to_parquet(index=False, write_page_checksum=True)
            write_atomically(entry, content)
        except UsageError:
            raise
        except Exception as error:  # An HTML error page, for one, comes out as a KeyError.
            server = urlsplit(openml.config.server).netloc
            raise UsageError(f"Cannot get OpenML's {what} from {server}: {_reason(error, openml)}") from None
        return _decoded(content)


def _decoded(content: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(content), page_checksum_verification=True)


def _imported() -> Any:
    """The import makes a settings folder and a cache folder."""
    try:
        with _unless_set("OPENML_CACHE_DIR", str(cache_dir() / "data" / "openml")):
            import openml
    except OSError as error:
        raise UsageError(
            f"The openml package cannot make its folders ({error}). Check OPENML_CACHE_DIR and XDG_CONFIG_HOME."
        ) from None
    return openml


@contextmanager
def _guarded(openml: Any) -> Iterator[None]:
    with ExitStack() as stack:
        cache_dir().mkdir(parents=True, exist_ok=True)
        stack.callback(openml.config.set_root_cache_directory, openml.config.get_config_as_dict()["cachedir"])
        openml.config.set_root_cache_directory(stack.enter_context(tempfile.TemporaryDirectory(dir=cache_dir())))
        # Its Parquet comes over plain HTTP, with no checksum.
        stack.enter_context(_unless_set("OPENML_SKIP_PARQUET", "true"))
        # It sets no timeout, and has no setting for one.
        patient = partialmethod(requests.Session.request, timeout=SECONDS_OF_SILENCE)
        stack.enter_context(patch.object(requests.Session, "request", patient))
        # It logs on the root logger, which would otherwise install a handler there.
        logging.root.addHandler(handler := logging.NullHandler())
        stack.callback(logging.root.removeHandler, handler)
        yield


@contextmanager
def _unless_set(variable: str, value: str) -> Iterator[None]:
    with ExitStack() as stack:
        if variable not in os.environ:
            os.environ[variable] = value
            stack.callback(os.environ.pop, variable)
        yield


def _reason(error: Exception, openml: Any) -> str:
    """The errors of `requests` quote the whole address, with the API key, so they are not repeated."""
    if isinstance(error, openml.exceptions.OpenMLServerException | openml.exceptions.OpenMLPrivateDatasetError):
        return f"the server says {error.message.removesuffix(' - None')!r}. Check the id."
    if isinstance(error, openml.exceptions.OpenMLHashException):
        return "the download does not match its checksum. Try again."
    if isinstance(error, requests.Timeout):
        return f"it was silent for {SECONDS_OF_SILENCE} s. Try again later."
    if isinstance(error, requests.RequestException):
        return f"no answer ({type(error).__name__}). Connect to the network; the suite `starter` runs offline."
    if isinstance(error, OSError):
        return f"{error}. Check HARNESS_CACHE_DIR."
    return f"its reply cannot be read ({type(error).__name__}: {first_line(error)[:200]}). Try again later."
