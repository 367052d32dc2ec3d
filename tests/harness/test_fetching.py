import functools
import http.server
import os
import pty
import shutil
import subprocess
import threading
from urllib.parse import urlsplit

import py7zr
import pytest

import routelab
from routelab.harness.instances.catalogue import members
from routelab.harness.instances.sets import SETS
from routelab.harness.instances.sources import load_cases
from tests.support import INPUTS, ROUTELAB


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
        path = tmp_path / "www" / urlsplit(url).path[1:]
        path.parent.mkdir(parents=True, exist_ok=True)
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


def publish_f(data, place):
    for file in (data / "F").iterdir():
        base = SETS["F"].instances if file.suffix == ".vrp" else SETS["F"].solutions
        shutil.copyfile(file, place(base + file.name))


def test_a_set_arrives_despite_an_error_and_a_bad_checksum_keeps_nothing(data, mirror, tmp_path):
    place, flaky = mirror
    publish_f(data, place)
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
    place, _ = mirror
    for known in members("M"):
        place(f"{SETS['M'].instances}{known.instance}.vrp").write_text("<html>Try later</html>")
    with pytest.raises(OSError, match="SHA256"):
        routelab.fetch("M")
    assert not list((tmp_path / "data").rglob("*.vrp"))


def test_archives_are_unpacked_flat_and_a_broken_one_is_refused(mirror, capsys):
    place, _ = mirror
    archive = place(SETS["XL"].instances)
    archive.write_text("not an archive")
    with pytest.raises(OSError, match="7z"):
        routelab.fetch("XL")
    with py7zr.SevenZipFile(archive, "w") as content:
        content.write(INPUTS / "six.vrp", "XL/deep/one.vrp")
        content.writestr("echo", "XL/run.sh")
    assert [path.name for path in routelab.fetch("XL").iterdir()] == ["one.vrp"]
    assert "not their solutions" in capsys.readouterr().err
    with py7zr.SevenZipFile(place(SETS["XL"].solutions), "w") as content:
        content.write(INPUTS / "solutions/answer.sol", "XL/one.sol")
    routelab.fetch("XL")
    assert [case.reference.cost for case in load_cases(["XL"])] == [316]


def test_the_library_never_asks(mirror, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    for source in ("F", "X:panel", "F-n45-k4"):
        with pytest.raises(routelab.InputError, match=f"routelab fetch {source[0]}"):
            routelab.read_instances(source)


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"n\n", 2)])
def test_a_command_offers_the_download_on_a_terminal(answer, code, data, mirror, tmp_path):
    publish_f(data, mirror[0])
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [ROUTELAB, "run", "--instances", "F", "--solver", "savings", "--dry-run"]
    done = subprocess.run(
        command, stdin=terminal, stdout=terminal, stderr=terminal, cwd=tmp_path, timeout=300
    )
    shown = os.read(keyboard, 10_000).decode()
    os.close(keyboard)
    os.close(terminal)
    assert "Download F?" in shown
    assert done.returncode == code, shown
    assert len(list(tmp_path.glob("data/F/*.vrp"))) == (0 if code else 3)
