"""An import hook that keeps spaCy from importing PyTorch.

spaCy imports PyTorch whenever it is installed, which takes a second and 500 MB. The default pipeline does not use
it. Only a command can know that no other code in its process needs spaCy's PyTorch support.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


class _TorchHidingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        sys.modules["torch"] = None  # type: ignore[assignment]  # makes `import torch` raise ImportError
        try:
            super().exec_module(module)
        finally:
            del sys.modules["torch"]


class _SpacyFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "spacy" or "torch" in sys.modules:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _TorchHidingLoader(name, spec.loader.path)
        return spec


_FINDER = _SpacyFinder()


def import_spacy_without_torch(*, enabled: bool) -> None:
    """Set whether PyTorch is hidden from a later import of spaCy."""
    if _FINDER in sys.meta_path:
        sys.meta_path.remove(_FINDER)
    if enabled:
        sys.meta_path.insert(0, _FINDER)
