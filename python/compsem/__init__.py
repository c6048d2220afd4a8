"""compsem: meaning from text, from your own corpus.

`__init__.pyi` lists the exported names. Each is imported on first use, so that importing the package is fast.
"""

import lazy_loader as _lazy_loader

from compsem._core import VERSION as __version__  # noqa: F401

_NAMES_NEEDING_EXTRAS = ("neural", "Vectorizer")

__getattr__, _, _exported_names = _lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _exported_names if name not in _NAMES_NEEDING_EXTRAS]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
