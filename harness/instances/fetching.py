"""Downloading benchmark sets."""

import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pooch
import py7zr

from routelab.harness.instances.catalogue import catalogue
from routelab.harness.instances.sets import SETS, data_folder, set_named
from routelab.harness.instances.vrp import read_vrp
from routelab.harness.system.console import Meter, say
from routelab.solvers.errors import InputError, unknown

_RETRIES = 3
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
    published, folder = SETS[found], data_folder() / found
    folder.mkdir(parents=True, exist_ok=True)
    wanted = [
        (base + known.instance + suffix, checksum)
        for known in catalogue().values()
        for base, suffix, checksum in (
            (published.instances, ".vrp", known.vrp_sha256),
            (published.solutions, ".sol", known.sol_sha256),
        )
        if known.set == found and base and not (folder / (known.instance + suffix)).exists()
    ]
    done = folder / ".unpacked"
    wanted += [(url, "") for url in published.archives if not done.exists()]
    pooch.get_logger().setLevel("ERROR")

    def get(item: tuple[str, str]) -> None:
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".fetch-") as scratch:
            file = _download(*item, Path(scratch))
            for member in _unpack(file) if published.archives else [file]:
                if not (folder / member.name).exists():
                    shutil.move(member, folder / member.name)

    with Meter("files", len(wanted), len(wanted)) as meter, ThreadPoolExecutor(4) as threads:
        for count, _ in enumerate(threads.map(get, wanted), 1):
            meter.show(count, 0, count)
    if published.archives:
        done.touch()
    say(f"{found}: {len(list(folder.glob('*.vrp')))} instances in {folder}")
    return folder


def _download(url: str, checksum: str, scratch: Path) -> Path:
    if mirror := os.environ.get("ROUTELAB_MIRROR"):
        url = mirror.rstrip("/") + urlsplit(url).path
    name = url.rsplit("/", 1)[1]
    store = pooch.create(
        scratch, "", registry={name: checksum or None}, urls={name: url}, retry_if_failed=_RETRIES
    )
    try:
        file = Path(store.fetch(name))
        if file.suffix == ".vrp" and not checksum:
            read_vrp(file)  # a server may answer with an error page and call it a success
    except InputError as error:
        raise DownloadError(f"{url} is not an instance: {error}") from None
    except (OSError, ValueError) as error:
        raise DownloadError(f"cannot download {url}: {error}") from None
    return file


def _unpack(archive: Path) -> list[Path]:
    """The instances and solutions in an archive. py7zr refuses paths that leave the folder."""
    target = archive.with_name("unpacked")
    try:
        with py7zr.SevenZipFile(archive) as content:
            members = [m for m in content.list() if m.filename.endswith((".vrp", ".sol"))]
            if sum(member.uncompressed for member in members) > _MAX_UNPACKED_BYTES:
                raise DownloadError(f"{archive.name} would unpack to more than 2 GB")
            content.extract(target, [member.filename for member in members])
    except py7zr.exceptions.ArchiveError as error:
        raise DownloadError(f"{archive.name} is not a sound 7z archive: {error}") from None
    return [file for file in target.rglob("*") if file.is_file() and not file.is_symlink()]
