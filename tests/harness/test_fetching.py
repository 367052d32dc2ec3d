import functools
import http.server
import shutil
import threading
from urllib.parse import urlsplit

import py7zr
import pytest

import routelab
from routelab.harness.instances.catalogue import catalogue
from routelab.harness.instances.sets import SETS
from routelab.harness.instances.sources import load_cases
from tests.support import INPUTS


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A local server. Returns where to put the file for an address, and paths that fail once."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path in flaky:
                flaky.remove(self.path)
                self.send_error(503)
            else:
                super().do_GET()

        def log_message(self, *_):
            pass

    def place(url):
        (path := tmp_path / "www" / urlsplit(url).path[1:]).parent.mkdir(
            parents=True, exist_ok=True
        )
        return path

    flaky = set()
    server = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path / "www")
    )
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("ROUTELAB_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("ROUTELAB_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    yield place, flaky
    server.shutdown()


def test_a_set_arrives_despite_an_error_and_a_bad_checksum_keeps_nothing(data, mirror, tmp_path):
    place, flaky = mirror
    for file in (data / "F").iterdir():
        base = SETS["F"].instances if file.suffix == ".vrp" else SETS["F"].solutions
        shutil.copyfile(file, place(base + file.name))
    flaky.add(urlsplit(SETS["F"].instances + "F-n72-k4.vrp").path)
    good = (target := place(SETS["F"].instances + "F-n45-k4.vrp")).read_bytes()
    target.write_bytes(good[:-30])
    with pytest.raises(OSError, match="F-n45-k4"):
        routelab.fetch("F")
    assert not list((tmp_path / "data").rglob("F-n45-k4.vrp*"))
    target.write_bytes(good)
    routelab.fetch("f")
    assert [case.reference.cost for case in load_cases(["F"])] == [724, 237, 1162]
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["F"]


def test_an_error_page_is_not_kept_as_an_instance(mirror, tmp_path):
    for known in catalogue().values():
        if known.set == "M":
            mirror[0](f"{SETS['M'].instances}{known.instance}.vrp").write_text(
                "<html>Try later</html>"
            )
    with pytest.raises(OSError, match="not an instance"):
        routelab.fetch("M")
    assert not list((tmp_path / "data").rglob("*.vrp"))


def test_archives_are_unpacked_flat_and_a_broken_one_is_refused(mirror):
    archive = mirror[0](SETS["XL"].archives[0])
    archive.write_text("not an archive")
    with pytest.raises(OSError, match="7z"):
        routelab.fetch("XL")
    with py7zr.SevenZipFile(archive, "w") as content:
        content.write(INPUTS / "plain.vrp", "XL/deep/one.vrp")
        content.writestr("echo", "XL/run.sh")
    assert [path.name for path in routelab.fetch("XL").glob("[!.]*")] == ["one.vrp"]
