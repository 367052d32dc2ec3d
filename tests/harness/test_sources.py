import os
import pickle
import shutil

import numpy as np
import pytest

import routelab
from routelab import InputError
from routelab.harness.instances.sources import load_cases
from tests.support import INPUTS


def names(*sources):
    return [case.name for case in load_cases(map(str, sources))]


def fingerprints(source):
    return [instance.fingerprint for instance in routelab.read_instances(source)]


def test_sets_splits_and_single_instances(data):
    counts = {"X:panel": 10, "XL:panel": 10, "XL:train": 20, "F": 3, f"{data}/X/X-n10?-*": 2}
    assert {source: len(names(source)) for source in counts} == counts
    assert names("x-n101-k25") == ["X-n101-k25"]
    assert load_cases(["B-n50-k8"])[0].reference is None  # its solution file is invalid


def test_instances_by_size(data):
    assert names("X:customers=100-109") == ["X-n101-k25", "X-n106-k14", "X-n110-k13"]
    assert names("X:customers=-109[1:]") == ["X-n106-k14", "X-n110-k13"]
    assert names("X:panel:customers=100") == ["X-n101-k25"]
    assert names(f"{data}/F:customers=50-") == ["F-n72-k4", "F-n135-k7"]


@pytest.mark.parametrize(
    "source",
    [
        "X:panel",
        "F",
        "generated:customers=5,6,count=2",
        "uniform:customers=20,count=4",
        INPUTS / "u*.vrp",
    ],
)
def test_every_kind_of_source_takes_a_slice(source, data):
    whole = fingerprints(source)
    assert fingerprints(f"{source}[:1]") == whole[:1]
    assert fingerprints(f"{source}[-1:]") == whole[-1:]
    assert fingerprints(f"{source}[1::2]") == whole[1::2]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("F[5:]", "none of the 3 instances"),
        ("F[::0]", "step"),
        ("F:customers=5-6", "no instance is of that size"),
        ("F:customers=small", "customers=100-300"),
        ("F:train", "unknown part of F"),
        ("X-n101-k25:train", "no parts"),
        ("uniform:customers=70", "give count= and capacity="),
        ("uniform:100", "customers=100"),
        ("uniform:count=999999", "20,000,000 customers"),
        ("test.npz[3]", "a slice has a colon"),
    ],
)
def test_a_source_that_means_nothing_is_refused(source, message, data):
    with pytest.raises(InputError, match=message):
        names(source)


def test_sources_in_an_experiment_file_count_from_its_folder(tmp_path):
    folder = tmp_path / "runs [1]"
    (folder / "X").mkdir(parents=True)
    for name in ("six.vrp", "plain.vrp"):
        shutil.copy(INPUTS / name, folder / "X")
    np.savez(folder / "test.npz", **arrays())
    sources = ["test.npz[1:2]", "X:customers=6", "X[:1]", "uniform:customers=20[:1]"]
    (folder / "e.toml").write_text(f"instances = {sources}")
    found = names(*routelab.read_experiment(folder / "e.toml").instances)
    assert found == ["test/00001", "six", "plain", "uniform20/00000"]


def test_the_uniform_set_is_the_published_one():
    """The numbers are those of the first instance of Kool et al.'s set."""
    (case,) = load_cases(["uniform:customers=100,count=10000[:1]"])
    assert case.name == "uniform100/00000"
    assert case.instance.coordinates[0].tolist() == [0.1915194503788923, 0.6221087710398319]
    assert case.instance.coordinates[1] == pytest.approx([0.5542694, 0.18097824])
    assert case.instance.demands[:4].tolist() == [0, 1, 3, 1]
    assert (case.instance.capacity, case.instance.distances) == (50, "exact")
    assert names("uniform:count=2,capacity=40,seed=7[1:]") == [
        "uniform100-count2-capacity40-seed7/00001"
    ]


def arrays():
    """The instances of SAMPLE."""
    random = np.random.RandomState(1234)
    return {
        "depot": random.uniform(size=(3, 2)),
        "locs": random.uniform(size=(3, 20, 2)),
        "demand": random.randint(1, 10, size=(3, 20)),
        "capacity": np.full(3, 30.0),
    }


SAMPLE = "uniform:customers=20,count=3"


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles_of_lists_and_of_arrays(protocol, tmp_path):
    items = list(zip(*arrays().values(), strict=True))
    forms = [
        items[0],
        [items[1][0].tolist(), items[1][1].tolist(), items[1][2].tolist(), [30]],
        (items[2][0].astype(">f8"), np.asfortranarray(items[2][1]), list(items[2][2]), 30),
    ]
    (tmp_path / "test.pkl").write_bytes(pickle.dumps(forms, protocol))
    assert fingerprints(tmp_path / "test.pkl") == fingerprints(SAMPLE)


def test_normalised_single_precision_arrays_keep_full_routes_feasible(tmp_path):
    whole = arrays()
    single = {key: np.float32(array) for key, array in whole.items()}
    single |= {"demand": single["demand"] / 30, "capacity": np.ones((3, 1))}
    np.savez_compressed(tmp_path / "test.npz", **single)
    assert names(tmp_path / "test.npz") == ["test/00000", "test/00001", "test/00002"]
    for k, instance in enumerate(routelab.read_instances(tmp_path / "test.npz")):
        assert instance.demands[1:].tolist() == (whole["demand"][k] / 30).tolist()
        assert instance.coordinates[1:] == pytest.approx(whole["locs"][k])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"locs": np.zeros((3, 2, 20))}, "locs must have shape"),
        ({"demand": np.ones((3, 21))}, r"demand must have shape \(3, 20\), not \(3, 21\)"),
        ({"depot": np.ones((2, 3))}, "depot must have shape"),
        ({"capacity": None}, "the key capacity is missing"),
        ({"time_windows": np.ones(3)}, "time_windows is not supported"),
        ({"depot": np.array([{}])}, "depot is not an array of numbers"),
        ({"demand": arrays()["demand"] / 30}, "test/00000: the demands are shares"),
        ({"capacity": [30, 30, 2]}, "test/00002: customer .* above the capacity"),
    ],
)
def test_bad_arrays_are_refused_by_key(change, message, tmp_path):
    kept = {key: value for key, value in (arrays() | change).items() if value is not None}
    np.savez(tmp_path / "test.npz", **kept)
    with pytest.raises(InputError, match=message):
        names(tmp_path / "test.npz")


def test_a_pickle_runs_nothing(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "test.pkl").write_bytes(pickle.dumps([MakesFolder()]))
    with pytest.raises(InputError, match=r"test\.pkl: the pickle holds \w+\.mkdir"):
        names(tmp_path / "test.pkl")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps({"locs": []}), "found a dict"),
        (pickle.dumps([(np.array([None]),)]), "an array of object"),
        (pickle.dumps([([0, 0], [[1, 1]], [1])]), "instance 0: .*not 3 parts"),
        (pickle.dumps([([0, 0], [[1, 1]], [1, 2], 5)]), "instance 0: demands must have shape"),
        (pickle.dumps([([0, 0], [[1, 1]], [1], 5)])[:-9], "not a sound pickle"),
    ],
    ids=range(5),
)
def test_bad_pickles_are_refused_by_name(content, message, tmp_path):
    (tmp_path / "test.pkl").write_bytes(content)
    with pytest.raises(InputError, match=message):
        names(tmp_path / "test.pkl")


def test_a_small_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    for module in ("arrays", "pickles"):
        monkeypatch.setattr(f"routelab.harness.instances.{module}.MAX_UNPACKED_BYTES", 10**7)
    item = ([0, 0], [[1, 1]] * 1000, [1] * 1000, 5)
    (tmp_path / "test.pkl").write_bytes(pickle.dumps([item] * 5000))
    np.savez_compressed(tmp_path / "test.npz", **arrays() | {"locs": np.zeros((3, 10**6, 2))})
    for name in ("test.pkl", "test.npz"):
        assert (tmp_path / name).stat().st_size < 10**5
        with pytest.raises(InputError, match="unpacks to more than"):
            names(tmp_path / name)
