"""What we rely on that Ray does not promise. tests/cluster/test_alone.py checks its effect."""

import inspect
import os
from pathlib import Path

import ray
from ray._private import ray_constants, services

from routelab.harness.execution.private_home import BOOTSTRAP_FILE, private_home, users_environment
from routelab.harness.execution.ray_internals import loopback_only

RAY = Path(ray.__file__).parent


def test_one_constant_keeps_ray_on_loopback():
    before = ray_constants.ENABLE_RAY_CLUSTER
    assert "ray_constants.ENABLE_RAY_CLUSTER" in inspect.getsource(services.get_node_ip_address)
    with loopback_only():
        assert ray_constants.ENABLE_RAY_CLUSTER is False
    assert before == ray_constants.ENABLE_RAY_CLUSTER


def test_ray_still_has_the_agents_that_we_end():
    assert (RAY / "dashboard/agent.py").exists()
    assert (RAY / "_private/runtime_env/agent").is_dir()


def test_ray_looks_for_the_files_that_its_private_home_holds(tmp_path, monkeypatch):
    from ray._private.authentication.authentication_token_setup import _get_default_token_path

    monkeypatch.setenv("ROUTELAB_CACHE", str(tmp_path))
    home = os.environ["HOME"]
    assert (
        f"~/{BOOTSTRAP_FILE}"
        in (RAY / "dashboard/modules/usage_stats/usage_stats_head.py").read_text()
    )
    with private_home():
        assert _get_default_token_path().is_relative_to(tmp_path)
        assert _get_default_token_path().read_text()
        assert (Path.home() / BOOTSTRAP_FILE).exists()
        assert users_environment()["HOME"] == home
    assert os.environ["HOME"] == home
