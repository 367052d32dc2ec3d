"""Declared types, the disk cache, and what they need of Numba's internals."""

import errno
import fcntl
import importlib
import pkgutil
import resource
import shutil
import sys
import textwrap

import numba
import numpy as np
import pytest

from routelab import learning, solvers
from routelab.solvers import jit, sources
from routelab.solvers.instance import MetricKind
from routelab.solvers.warm_up import are_compiled, load_kernels

CALLEE = """
    from routelab.solvers.jit import helper

    @helper
    def factor():
        return {}
"""
CALLER = """
    import numpy as np
    from routelab.solvers.arrays import FloatVector
    from routelab.solvers.jit import kernel
    from .callee import factor

    @kernel
    def scaled(values: FloatVector, at: int) -> float:
        return factor() * values[at]
"""
PACKAGE = "routelab.solvers.trial"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes modules of PACKAGE, and forgets what this process knew of them."""
    folder = tmp_path.joinpath(*PACKAGE.split("."))
    folder.mkdir(parents=True)

    def forget():
        for cached in (
            sources.source_hash,
            sources._imported_modules,
            sources._file,
            sources._source,
        ):
            cached.cache_clear()
        for name in [name for name in sys.modules if name.startswith(PACKAGE)]:
            del sys.modules[name]
            jit.KERNELS.pop(name, None)
        importlib.invalidate_caches()

    def write(**modules):
        for name, text in modules.items():
            (folder / f"{name}.py").write_text(textwrap.dedent(text))
        forget()

    monkeypatch.setattr(sources, "_ROOT", tmp_path)
    monkeypatch.setattr(solvers, "__path__", [*solvers.__path__, str(folder.parent)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("ROUTELAB_CACHE", str(tmp_path / "cache"))
    write(__init__="", callee=CALLEE.format(2), caller=CALLER)
    yield write
    forget()


def scaled():
    return importlib.import_module(f"{PACKAGE}.caller").scaled


@pytest.mark.parametrize(
    "statement",
    [
        f"import {PACKAGE}.callee",
        f"import math, {PACKAGE}.callee as other",
        f"from {PACKAGE} import callee",
        f"from {PACKAGE}.callee import factor",
        "from . import callee",
        "from .callee import factor",
        "from ..trial.callee import (\n    factor,\n)",
        "from . import caller",
        "def late():\n    try:\n        pass\n    except OSError:\n        from . import callee",
    ],
)
def test_the_hash_follows_every_form_of_import(write, statement):
    write(user=statement)
    before = sources.source_hash(f"{PACKAGE}.user")
    write(unrelated="")
    assert sources.source_hash(f"{PACKAGE}.user") == before
    write(callee=CALLEE.format(3))
    assert sources.source_hash(f"{PACKAGE}.user") != before


def test_a_kernel_is_saved_loaded_and_compiled_anew_when_its_callee_changes(write, tmp_path):
    modules = [f"{PACKAGE}.caller"]
    assert not are_compiled(modules, MetricKind.TABLE)
    load_kernels(modules, MetricKind.TABLE)
    assert len(scaled().signatures) == 1
    assert list((tmp_path / "cache").rglob("*.nbc"))
    write()
    assert are_compiled(modules, MetricKind.TABLE)
    assert are_compiled(modules, MetricKind.PLANE)  # since it takes no metric
    assert scaled()(np.ones(1), 0) == 2
    assert scaled().stats.cache_hits
    write(callee=CALLEE.format(3))
    assert not are_compiled(modules, MetricKind.TABLE)
    assert scaled()(np.ones(1), 0) == 3


def test_a_kernel_refuses_types_that_it_does_not_declare(write):
    assert scaled()(np.ones(1), np.int32(0)) == 2
    for values in (np.ones(4, np.float32), np.ones(4)[::2], np.ones((2, 2))):
        with pytest.raises(TypeError, match="scaled is declared for"):
            scaled()(values, 0)
    assert len(scaled().signatures) == 1


def test_kernels_run_without_reference_counts_and_so_cannot_allocate(write):
    write(caller=CALLER.replace("values[at]", "len([at])"))
    with pytest.raises((numba.NumbaError, RuntimeError), match="NRT"):
        scaled()(np.ones(1), 0)


def test_a_cache_that_cannot_be_made_is_done_without(write, tmp_path):
    (tmp_path / "cache").write_text("a file where the folder should be")
    load_kernels([f"{PACKAGE}.caller"], MetricKind.TABLE)
    assert len(scaled().signatures) == 1
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_full_cache_is_done_without_and_filled_later(write):
    modules = [f"{PACKAGE}.caller"]
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, before[1]))  # less than a kernel
    try:
        load_kernels(modules, MetricKind.TABLE)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert len(scaled().signatures) == 1
    write()
    assert not are_compiled(modules, MetricKind.TABLE)
    load_kernels(modules, MetricKind.TABLE)
    write()
    assert are_compiled(modules, MetricKind.TABLE)


def test_nodes_that_compile_at_once_never_write_different_code_to_one_file(
    write, tmp_path, monkeypatch
):
    """On a network file system a node may see neither the lock nor the new files of another."""
    modules = [f"{PACKAGE}.caller"]
    codegen = type(scaled().targetctx.codegen())

    def become(cpu, cache):
        monkeypatch.setattr(codegen, "magic_tuple", lambda _: ("linux", cpu, ""))
        monkeypatch.setenv("ROUTELAB_CACHE", str(tmp_path / cache))
        write()

    written = []
    for cpu in ("old", "new"):
        become(cpu, cache=cpu)
        load_kernels(modules, MetricKind.TABLE)
        written.append({file.name for file in (tmp_path / cpu).glob("kernels/*/*")})
        shutil.copytree(tmp_path / cpu, tmp_path / "shared", dirs_exist_ok=True)
    assert written[0].isdisjoint(written[1])
    for cpu in ("old", "new"):
        become(cpu, cache="shared")
        assert scaled()(np.ones(1), 0) == 2
        assert scaled().stats.cache_hits
    become("a third", cache="shared")
    assert not are_compiled(modules, MetricKind.TABLE)


def test_a_cache_without_locks_is_filled_all_the_same(write, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse)
    load_kernels([f"{PACKAGE}.caller"], MetricKind.TABLE)
    write()
    assert are_compiled([f"{PACKAGE}.caller"], MetricKind.TABLE)


@pytest.mark.parametrize("size", [0, 1000])
def test_a_kernel_that_a_crashed_node_cut_short_is_compiled_again(write, tmp_path, size):
    scaled()(np.ones(1), 0)
    (file,) = tmp_path.rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:size])
    for is_loaded in (False, True):
        write()
        assert scaled()(np.ones(1), 0) == 2
        assert bool(scaled().stats.cache_hits) == is_loaded


def test_every_kernel_declares_its_types():
    for package in (solvers, learning):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if module.name != "routelab.learning.networks":  # which needs torch
                importlib.import_module(module.name)
    kernels = [kernel for found in jit.KERNELS.values() for kernel in found]
    assert len(kernels) > 20
    for kernel in kernels:
        assert len(kernel.declared(MetricKind.TABLE)) == kernel.py_func.__code__.co_argcount, kernel
