"""What we rely on that Ray does not promise. tests/cluster/test_alone.py checks its effect."""

import inspect
import os
import site
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ray
from ray._private import parameter, ray_constants, services

from routelab.harness.execution.private_home import (
    BOOTSTRAP_FILE,
    _put_token,
    private_home,
    users_environment,
)
from routelab.harness.execution.ray_internals import forget_token, free_agent_port, loopback_only

RAY = Path(ray.__file__).parent


def test_one_constant_keeps_ray_on_loopback():
    before = ray_constants.ENABLE_RAY_CLUSTER
    assert "ray_constants.ENABLE_RAY_CLUSTER" in inspect.getsource(services.get_node_ip_address)
    with loopback_only():
        assert ray_constants.ENABLE_RAY_CLUSTER is False
    assert before == ray_constants.ENABLE_RAY_CLUSTER


def test_ray_init_can_be_given_a_free_port_for_its_agent():
    assert "ray._private.parameter.RayParams(" in inspect.getsource(ray.init)
    with free_agent_port():
        assert parameter.RayParams().dashboard_agent_listen_port == 0
    assert parameter.RayParams().dashboard_agent_listen_port


def test_ray_can_forget_its_token(tmp_path):
    from ray._raylet import AuthenticationTokenLoader

    for token in ("first", "second"):
        with private_home(tmp_path / token, token):
            forget_token()
            assert AuthenticationTokenLoader.instance().get_raw_token() == token
    forget_token()


def test_jobs_that_start_at_once_agree_on_a_token(tmp_path):
    def put(number):
        _put_token(tmp_path, str(number))
        return (tmp_path / ".ray/auth_token").read_text()

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(put, range(8)))) == 1
    assert [each.name for each in tmp_path.iterdir()] == [".ray"]


def test_packages_in_the_users_home_are_found_from_the_private_one(tmp_path):
    code = "import site; print(site.getuserbase())"
    with private_home(tmp_path):
        found = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert found.strip() == site.getuserbase()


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
