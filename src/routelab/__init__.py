"""routelab's Python API. Each command of the CLI is a thin shell over one of these functions.

The names are listed in `__init__.pyi` and load on first use, so that importing costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
