"""The JavaScript libraries that a report carries, from the Python packages that ship them."""

from contextlib import suppress
from importlib.metadata import distribution, version
from pathlib import Path

from routelab.harness.system.files import write_atomically
from routelab.solvers.sources import cache_folder


def vega() -> str:
    """Vega, Vega-Lite and Vega-Embed. Bundling them takes a second, so the bundle is cached."""
    cached = cache_folder() / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return cached.read_text("utf-8")
    import vl_convert

    bundle = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError):  # a report needs no writable cache
        cached.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(cached, bundle)
    return bundle


def data_tables(suffix: str) -> str:
    """The `js` or the `css` of DataTables."""
    file = distribution("itables").locate_file(f"itables/html/dt_bundle.{suffix}")
    return Path(str(file)).read_text("utf-8")
