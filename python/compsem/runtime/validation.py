"""Validation of arguments and optional dependencies at the library's boundary."""

import importlib
import json
import math
import numbers
from collections.abc import Collection
from types import ModuleType

from compsem.errors import MissingExtraError, UsageError


def check_integer(name: str, value: object, low: int = 1, high: int = 2**63 - 1) -> int:
    """Return the parameter `name` as an `int`.

    Raises:
        UsageError: If `value` is not an integer from `low` to `high`, inclusive.
    """
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < low:
        raise UsageError(f"{name} must be an integer of at least {low}, not {value!r}.")
    if int(value) > high:
        raise UsageError(f"{name} can be at most {high:,}, not {int(value):,}.")
    return int(value)


def check_float(name: str, value: object, low: float, high: float) -> float:
    """Return the parameter `name` as a `float`.

    Raises:
        UsageError: If `value` is not a finite number from `low` to `high`, inclusive.
    """
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high or math.isinf(value):
        raise UsageError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return the parameter `name` as a `str`.

    Raises:
        UsageError: If `value` is not in `choices`.
    """
    if not isinstance(value, str) or value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def check_instance(name: str, value: object, expected_type: type) -> None:
    """Check the type of the parameter `name`. A wrong type most often means that two arguments are swapped.

    Raises:
        UsageError: If `value` is not an instance of `expected_type`.
    """
    if not isinstance(value, expected_type):
        raise UsageError(
            f"{name} must be a {expected_type.__name__}, not {value!r:.60}. Check the order of the arguments."
        )


def import_optional(module: str, extra: str | None, purpose: str) -> ModuleType:
    """Import an optional dependency.

    Args:
        module: Dotted name of the module.
        extra: The extra of compsem that installs it, or `None` if it is installed under its own name.
        purpose: Subject of the error message, such as "Parsing".

    Raises:
        MissingExtraError: If the import fails.
    """
    try:
        return importlib.import_module(module)
    except ImportError:
        raise make_missing_extra_error(module.partition(".")[0], extra, purpose) from None


def make_missing_extra_error(package: str, extra: str | None, purpose: str) -> MissingExtraError:
    """Make the error for a missing `package`, with its install command. See `import_optional` for the arguments."""
    requirement = _format_requirement(extra) if extra else package
    return MissingExtraError(f'{purpose} needs {package}. Install it with: pip install "{requirement}"')


def _format_requirement(extra: str) -> str:
    """Name the URL that compsem was installed from, since pip would look up the bare name on PyPI."""
    from importlib.metadata import distribution

    origin = json.loads(distribution("compsem").read_text("direct_url.json") or "{}")
    if "url" not in origin:
        return f"path/to/compsem[{extra}]"
    scheme_prefix = "git+" if "vcs_info" in origin else ""
    return f"compsem[{extra}] @ {scheme_prefix}{origin['url']}"
