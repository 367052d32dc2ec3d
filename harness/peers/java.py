"""Finding a Java that is new enough."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

OLDEST_JAVA = 21


class Java(NamedTuple):
    home: str
    version: int


@cache
def find_java() -> Java | None:
    """From `$JAVA_HOME`, or else the path."""
    homes = [os.environ["JAVA_HOME"]] if "JAVA_HOME" in os.environ else []
    for candidate in [*(Path(home, "bin", "java") for home in homes), Path("java")]:
        if program := shutil.which(candidate):
            command = [program, "-XshowSettings:properties", "-version"]
            settings = subprocess.run(command, capture_output=True, text=True).stderr
            home = re.search(r"java\.home = (.+)", settings)
            version = re.search(r"java\.specification\.version = (\d+)", settings)
            if home and version and int(version[1]) >= OLDEST_JAVA:
                return Java(home[1], int(version[1]))
    return None
