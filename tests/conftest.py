import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public instances. CI must have it."""
    folder = os.environ.get("ROUTELAB_DATA")
    if not folder or not Path(folder, "X").is_dir():
        assert not os.environ.get("CI"), "CI needs ROUTELAB_DATA"
        pytest.skip("set ROUTELAB_DATA to a folder with the CVRPLIB sets")
    return Path(folder)
