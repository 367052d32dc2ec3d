"""Runs a routelab command on the cluster: `ray submit cluster.yaml submit.py -- run x.toml`.

Paths count from ~/routelab, the head's copy of this folder.
"""

import os
import sys
from pathlib import Path

os.chdir(Path.home() / "routelab")
os.environ.setdefault("RAY_ADDRESS", "auto")
os.execv(sys.executable, [sys.executable, "-P", "-m", "routelab", *sys.argv[1:]])
