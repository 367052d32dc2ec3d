import gc
import shutil
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

import routelab
from routelab import Cluster, Experiment, InputError
from routelab.harness.results.store import open_writer
from tests.harness.made_up import row, store
from tests.support import ROOT


def count(folder):
    return routelab.query("select count(*) from runs", folder).fetchall()[0][0]


def files(folder):
    return sorted((folder / "runs").glob("*.parquet"))


def fill(folder, parts):
    with open_writer(folder, "runs") as writer:
        for seed in range(parts):
            writer.append([row("a", "p", 1010, seed)])
            writer.compact()


def test_files_are_merged_as_they_come_and_stock_duckdb_reads_them(tmp_path):
    fill(tmp_path, 50)
    assert len(files(tmp_path)) < 16
    assert duckdb.read_parquet(f"{tmp_path}/runs/*.parquet").count("*").fetchall() == [(50,)]


def test_an_open_query_keeps_its_files(tmp_path):
    store(tmp_path, [row("b", "p", 1010)])
    relation = routelab.query("select solver from runs", tmp_path)
    gc.collect()
    fill(tmp_path, 20)
    assert relation.fetchall() == [("b",)]
    del relation
    gc.collect()
    fill(tmp_path, 1)
    assert len(files(tmp_path)) == 1


def test_a_crash_between_merging_and_deleting_doubles_nothing(tmp_path, monkeypatch):
    unlink = Path.unlink

    def die_at_a_part(path, **options):
        if path.suffix == ".parquet":
            raise KeyboardInterrupt
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", die_at_a_part)
    with pytest.raises(KeyboardInterrupt):
        fill(tmp_path, 16)
    monkeypatch.undo()
    assert (len(files(tmp_path)), count(tmp_path)) == (17, 16)
    gc.collect()
    fill(tmp_path, 0)
    assert (len(files(tmp_path)), count(tmp_path)) == (1, 16)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-20], lambda data: data[:60] + b"?" + data[61:], lambda data: b""]
)
def test_a_damaged_file_is_named_and_its_runs_can_be_redone(damage, tmp_path):
    experiment = Experiment(instances="generated:customers=10,count=3", solvers="savings")
    routelab.run(experiment, tmp_path, Cluster(1))
    (file,) = files(tmp_path)
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=f"{file.name}.*routelab repair"):
        routelab.table("summary", tmp_path)
    assert routelab.repair(tmp_path) == [file.with_suffix(".damaged")]
    assert routelab.run(experiment, tmp_path, Cluster(1)).computed == count(tmp_path) == 3


def test_a_newer_format_is_refused(tmp_path):
    (file,) = files(store(tmp_path, [row("a", "p", 1010)]))
    pq.write_table(
        pq.read_table(file).replace_schema_metadata({"routelab_format": "99"}),
        file.with_name("x.parquet"),
    )
    with pytest.raises(InputError, match="format 99 is newer"):
        count(tmp_path)


def test_results_and_models_of_format_1_still_open(tmp_path):
    """tests/formats/1 was written by the first release, and is never regenerated."""
    folder = shutil.copytree(ROOT / "tests/formats/1", tmp_path / "1")
    assert [(r["solver"], r["runs"]) for r in routelab.table("summary", folder).to_dicts()] == [
        ("hgs", 2),
        ("savings", 2),
    ]
    for view in ("traces", "sublists", "edge_labels", "cut_labels"):
        assert routelab.query(f"from {view} limit 1", folder).fetchall()
    for solver, model in (("sublists", "mlp"), ("learned-savings", "edges"), ("hgs-gnn", "cuts")):
        assert routelab.solve(
            ROOT / "tests/inputs/plain.vrp",
            f"{solver}:model={folder}/{model}.safetensors",
            iterations=5,
        ).feasible
