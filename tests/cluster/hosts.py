"""A laptop, a head and a worker on this machine, each in namespaces of its own, with no route out.

Each has its own network, processes, host name, /tmp and /run, by default also its own home, and
cannot see the checkout.
Every namespace hangs on a pipe from the test process, and ends with all that is in it when that
closes. In place of a package index, the hosts see this environment's packages, read-only.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import ray

from tests.support import ROOT

ADDRESSES = {"laptop": "10.77.0.10", "head": "10.77.0.11", "worker": "10.77.0.12"}
BRIDGE = "10.77.0.1"
HOME = Path("/home/user")
ENVIRONMENT = {
    "HOME": str(HOME),
    "PATH": f"{HOME}/routelab-env/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "USER": "root",
    "LANG": "C.UTF-8",
}

BOOT = """
set -e
hostname {name}
ip link set lo up
mount --bind -o ro {packages} {home}/packages
mount --bind {home}/passwd /etc/passwd
mount -t tmpfs none /home
mkdir {HOME} && mount --rbind {home} {HOME}
for folder in {checkout} /tmp /run /dev/shm; do mount -t tmpfs none $folder; done
mkdir /run/sshd
cd {HOME}
echo "127.0.0.1 localhost\n{names}" > /run/hosts && mount --bind /run/hosts /etc/hosts
: > /run/resolv.conf && mount --bind /run/resolv.conf /etc/resolv.conf
/usr/sbin/sshd -f /dev/null -h {HOME}/.ssh/routelab -o UsePAM=no -o StrictModes=no
routelab-env/bin/python -m http.server --bind 127.0.0.1 8099 2>> usage-reports.log > /dev/null &
echo ready
cat
"""

# Ray finds its own address by a UDP connect to a public resolver; here it asks the bridge instead.
SITECUSTOMIZE = f"""
import importlib.machinery, sys

class Redirect:
    @staticmethod
    def find_spec(name, path, target=None):
        if name == "ray._private.services":
            spec = importlib.machinery.PathFinder.find_spec(name, path)
            load = spec.loader.exec_module

            def exec_module(module):
                load(module)
                real = module.node_ip_address_from_perspective
                module.node_ip_address_from_perspective = lambda to=None: real(to or "{BRIDGE}:53")

            spec.loader.exec_module = exec_module
            return spec

sys.meta_path.insert(0, Redirect)
"""


class Host:
    def __init__(self, holder, home=None):
        self._holder, self.home = holder, home
        assert holder.stdout.readline() == "ready\n"
        self.pid = int(Path(f"/proc/{holder.pid}/task/{holder.pid}/children").read_text())

    def start(self, script):
        command = [
            "nsenter",
            "--all",
            "--target",
            str(self.pid),
            "bash",
            "-c",
            f"cd; . ./.bashrc; {script}",
        ]
        if self.home is None:
            command[1], command[-1] = "--net", script
        return subprocess.Popen(
            command,
            env=ENVIRONMENT,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def run(self, script, code=0):
        return finish(self.start(script), code)

    def close(self):
        self._holder.communicate(timeout=60)


def finish(process, code=0):
    output = process.communicate(timeout=900)[0]
    assert process.returncode == code, output[-4000:]
    return output


def _namespaces(script):
    command = [
        "unshare",
        "--net",
        "--pid",
        "--uts",
        "--mount",
        "--fork",
        "--kill-child",
        "--mount-proc",
        "sh",
        "-c",
        script,
    ]
    return subprocess.Popen(
        command, env=ENVIRONMENT, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/"
    )


def start_hosts(folder, stack, shared_home=False):
    """The hosts by name, and `switch`, whose namespace holds the bridge."""
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"], check=True
    )
    switch = Host(
        _namespaces(
            f"ip link add bridge0 up type bridge && ip addr add {BRIDGE}/24 dev bridge0 && echo ready; cat"
        )
    )
    stack.callback(switch.close)
    hosts = {"switch": switch}
    names = "\n".join(f"{address} {name}" for name, address in ADDRESSES.items())
    for name, address in ADDRESSES.items():
        home = folder / ("home" if shared_home else name)
        if not home.exists():
            _furnish(home, folder / "key")
        script = BOOT.format(
            name=name,
            home=home,
            HOME=HOME,
            checkout=ROOT,
            packages=Path(ray.__file__).parents[1],
            names=names,
        )
        hosts[name] = host = Host(_namespaces(script), home)
        stack.callback(host.close)
        switch.run(
            f"ip link add {name} type veth peer name eth0 netns {host.pid} && ip link set {name} master bridge0 up"
        )
        host.run(f"ip addr add {address}/24 dev eth0 && ip link set eth0 up")
    _copy_project(hosts["laptop"].home / "project")
    return hosts


def _furnish(home, key):
    (home / ".ssh").mkdir(parents=True, mode=0o700)
    (home / "packages").mkdir()
    shutil.copy(key, home / ".ssh/routelab")
    shutil.copy(key.with_suffix(".pub"), home / ".ssh/authorized_keys")
    (home / "passwd").write_text(
        f"root:*:0:0::{HOME}:/bin/bash\nsshd:*:100:65534::/run/sshd:/bin/false\n"
    )
    (home / ".bashrc").write_text(
        "export PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0 PIP_CONFIG_FILE=/dev/null\n"
        "export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:8099/\n"
    )
    environment = home / "routelab-env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (site,) = environment.glob("lib/*/site-packages")
    (site / "shared-packages.pth").write_text(f"{HOME}/packages\n")
    (site / "sitecustomize.py").write_text(SITECUSTOMIZE)
    (command := environment / "bin/ray").write_text(
        f"#!{HOME}/routelab-env/bin/python\nfrom ray.scripts.scripts import main\nmain()\n"
    )
    command.chmod(0o755)


def _copy_project(target):
    listed = subprocess.check_output(
        ["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True
    )
    for name in listed.splitlines():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, target / name, follow_symlinks=False)
    # Ray would fail on this, if it read the environment along with the code.
    (target / ".venv").mkdir()
    (target / ".venv/python").symlink_to("/nowhere")
    text = (target / "cluster.yaml").read_text()
    for word, value in (
        ("HEAD_ADDRESS", ADDRESSES["head"]),
        ("WORKER_ADDRESS", ADDRESSES["worker"]),
        ("SSH_USER", "root"),
    ):
        text = text.replace(word, json.dumps(value))
    (target / "cluster.yaml").write_text(text)
