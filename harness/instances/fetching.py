"""Downloading benchmark sets."""

import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pooch
import py7zr

from routelab.harness.instances.catalogue import Known, members
from routelab.harness.instances.sets import SETS, Archived, Published, data_folder, set_named
from routelab.harness.system.console import Meter, say
from routelab.solvers.errors import unknown

_RETRIES = 3
_CONNECTIONS = 4
_MAX_UNPACKED_BYTES = 2_000_000_000


class DownloadError(OSError):
    pass


def fetch(name: str) -> Path:
    """Downloads what is missing of a set into `$ROUTELAB_DATA/<set>`, and returns that folder.

    Files that are already there are never replaced. `$ROUTELAB_MIRROR` replaces the scheme and host
    of every address.
    """
    if (found := set_named(name)) is None:
        raise unknown("set", name, SETS)
    folder = data_folder() / found
    folder.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("ERROR")
    addresses = SETS[found]
    if isinstance(addresses, Archived):
        _fetch_archives(addresses, folder)
    else:
        _fetch_files(addresses, members(found), folder)
    say(f"{found}: {_count(folder, '.vrp')} instances in {folder}")
    return folder


def _fetch_files(addresses: Published, instances: list[Known], folder: Path) -> None:
    checksums = {}
    for known in instances:
        checksums[f"{addresses.instances}{known.instance}.vrp"] = known.vrp_sha256
        if addresses.solutions:
            checksums[f"{addresses.solutions}{known.instance}.sol"] = known.sol_sha256
    missing = [url for url in checksums if not (folder / _file_name(url)).exists()]

    def get(url: str) -> None:
        with _scratch(folder) as scratch:
            _keep(_download(url, checksums[url], Path(scratch)), folder)

    with (
        Meter("files", len(missing), len(missing)) as meter,
        ThreadPoolExecutor(_CONNECTIONS) as threads,
    ):
        for count, _ in enumerate(threads.map(get, missing), 1):
            meter.show(count, 0, count)


def _fetch_archives(addresses: Archived, folder: Path) -> None:
    def get(url: str, suffix: str) -> None:
        if _count(folder, suffix) < addresses.count:
            say(f"Downloading {url}")
            with _scratch(folder) as scratch:
                for file in _unpack(_download(url, "", Path(scratch))):
                    _keep(file, folder)

    get(addresses.instances, ".vrp")
    try:
        get(addresses.solutions, ".sol")
    except DownloadError as error:
        say(f"The instances are here, but not their solutions: {error}")


def _count(folder: Path, suffix: str) -> int:
    return len(list(folder.glob(f"*{suffix}")))


def _file_name(url: str) -> str:
    return url.rsplit("/", 1)[1]


def _scratch(folder: Path) -> tempfile.TemporaryDirectory[str]:
    """On the same disk, so that a file arrives in `folder` whole or not at all."""
    return tempfile.TemporaryDirectory(dir=folder.parent, prefix=".fetch-")


def _keep(file: Path, folder: Path) -> None:
    if not (folder / file.name).exists():
        shutil.move(file, folder / file.name)


def _download(url: str, checksum: str, scratch: Path) -> Path:
    if mirror := os.environ.get("ROUTELAB_MIRROR"):
        url = mirror.rstrip("/") + urlsplit(url).path
    name = _file_name(url)
    store = pooch.create(
        scratch, "", registry={name: checksum or None}, urls={name: url}, retry_if_failed=_RETRIES
    )
    try:
        return Path(store.fetch(name))
    except (OSError, ValueError) as error:
        raise DownloadError(f"cannot download {url}: {error}") from None


def _unpack(archive: Path) -> list[Path]:
    """The instances and solutions in an archive. py7zr refuses paths that leave the folder."""
    target = archive.with_name("unpacked")
    try:
        with py7zr.SevenZipFile(archive) as content:
            wanted = [m for m in content.list() if m.filename.endswith((".vrp", ".sol"))]
            if sum(member.uncompressed for member in wanted) > _MAX_UNPACKED_BYTES:
                raise DownloadError(f"{archive.name} would unpack to more than 2 GB")
            content.extract(target, [member.filename for member in wanted])
    except py7zr.exceptions.ArchiveError as error:
        raise DownloadError(f"{archive.name} is not a sound 7z archive: {error}") from None
    return [file for file in target.rglob("*") if file.is_file() and not file.is_symlink()]
