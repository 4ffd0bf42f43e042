"""Faces and movies, represented without labels: the code behind the facelab course."""

from importlib.metadata import version

import lazy_loader

from facelab import _browser  # noqa: F401 - it must come before Matplotlib

__version__ = version("facelab")
# __init__.pyi lists the submodules. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
