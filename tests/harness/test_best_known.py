import csv
import shutil

import pytest

import routelab
from routelab import InputError
from routelab.harness.instances.catalogue import CATALOGUE
from routelab.harness.results.best_known import read_best_known
from tests.support import INPUTS


def run(instances, results):
    """Stores one run for each instance, with a plug-in so that nothing is compiled."""
    plugin = results.with_name("alone.py")
    plugin.write_text(
        "def solve(instance):\n    return [[c] for c in range(1, instance.customers + 1)]\n"
    )
    experiment = routelab.Experiment(instances=instances, solvers=f"{plugin}:solve")
    routelab.run(experiment, results=results, cluster=routelab.Cluster(1))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("six") / "results"
    run([INPUTS / "six.vrp"], folder)
    return folder


@pytest.fixture
def results(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "results")


def references(results):
    sql = "select best_known from runs order by customers"
    return [cost for (cost,) in routelab.query(sql, results).fetchall()]


@pytest.mark.parametrize("file", sorted((INPUTS / "best-known").iterdir()), ids=lambda f: f.stem)
def test_the_file_as_people_save_it(file, results):
    shutil.copy(file, results / "best_known.csv")
    if file.stem == "zero":
        with pytest.raises(InputError, match=r"best_known\.csv: line 2: .*positive"):
            references(results)
    else:
        assert references(results) == [{"decimal-comma": 315.39, "nan": None}.get(file.stem, 316)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Costs of 2027\n\n"Cost", "Instance"\n"1,618.36",a\n', 1618.36),
        ("instance;cost\na;1.618,36\n", 1618.36),
        ("instance\tcost\na\t27 591\n", 27591),
        ("instance,cost\na,4.121\n", 4.121),
        ("instance,cost\na,1618,36\n", "line 2: there are more cells"),
        ('instance,cost\n\na,"27,591"\n', "line 3: .*two ways; write 27591 or 27.5910"),
        ("instance;cost\na;27.591\n", "two ways"),
        ("instance,cost\na;316\n", "line 2: expected a name and a cost"),
        ('instance,cost,source\na,316,"open\nb,400,own\n', "bad quotes"),
        ("instance,cost\na,inf\n", "positive"),
        ("name,best\na,316\n", "columns instance and cost"),
    ],
)
def test_a_cost_is_read_as_it_was_meant_or_refused(text, expected, tmp_path):
    file = tmp_path / "best_known.csv"
    file.write_text(text)
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_best_known(file)
    else:
        assert [(row.instance, row.cost) for row in read_best_known(file)] == [("a", expected)]


def test_a_row_that_matches_nothing_is_named_once(results, capsys):
    (results / "best_known.csv").write_text("instance,cost\nsixx,316\nten,400\n")
    assert references(results) == references(results) == [None]
    (line,) = capsys.readouterr().err.splitlines()
    assert "line 2 is not used" in line
    assert "nearest is 'six'); likewise 1 more" in line


def test_one_row_never_serves_two_instances_of_one_name(results, tmp_path, capsys):
    run([shutil.copy(INPUTS / "plain.vrp", tmp_path / "six.vrp")], results)
    (results / "best_known.csv").write_text("instance,cost\nsix,316\n")
    assert references(results) == [None, None]
    name = f"six [round, {routelab.read_instance(INPUTS / 'six.vrp').fingerprint[:4]}]"
    assert repr(name) in capsys.readouterr().err
    (results / "best_known.csv").write_text(f'instance,cost\n"{name}",316\n')
    assert references(results) == [316, None]


def test_an_instance_that_is_published_twice_has_each_run_once(stored, monkeypatch, tmp_path):
    with CATALOGUE.open() as file:
        rows = list(csv.DictReader(file))[:2]
    fingerprint = routelab.read_instance(INPUTS / "six.vrp").fingerprint
    with (tmp_path / "catalogue.csv").open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row, cost in zip(rows, (1000, 316), strict=True):
            writer.writerow(row | {"fingerprint": fingerprint, "cost": cost})
    monkeypatch.setattr("routelab.harness.results.database.CATALOGUE", tmp_path / "catalogue.csv")
    assert references(stored) == [316]
