"""Model formulas, which patsy parses and converts to design matrices."""

import ast
import functools
import importlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from compsem.corpus.metadata import find_column
from compsem.errors import DataError, UsageError
from compsem.numerics.arrays import Float64Array

INTERCEPT = "Intercept"

_FUNCTIONS = {"np": np, "log": np.log, "sqrt": np.sqrt, "exp": np.exp}
_NUMPY_FUNCTIONS = {"clip", "digitize", "isin", "max", "mean", "median", "min", "round", "std", "where"}  # and ufuncs
_RANK_TOLERANCE = 1e-9
_MAX_LISTED_TERMS = 5

type Covariates = Mapping[str, NDArray[Any]]  # a value for each document, by the variable's name in the formula


@functools.cache
def import_patsy() -> ModuleType:
    """Import patsy without loading pandas, which it uses only for data frames and which can take over a second."""
    if "pandas" in sys.modules:
        return importlib.import_module("patsy")
    sys.modules["pandas"] = None  # type: ignore[assignment]  # makes `import pandas` raise ImportError
    try:
        return importlib.import_module("patsy")
    finally:
        del sys.modules["pandas"]
        # This copy stays private, so that a later import, such as that of statsmodels, gets one with pandas support.
        for name in [name for name in sys.modules if name.partition(".")[0] == "patsy"]:
            del sys.modules[name]


@contextmanager
def _translate_errors(formula: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):  # the design matrix is checked for non-finite values
            yield
    except (import_patsy().PatsyError, SyntaxError, TypeError, ValueError, ArithmeticError) as error:
        cause = str(getattr(error, "message", error)).rstrip(".")
        raise UsageError(
            f"The formula {formula!r:.200} is invalid: {cause:.300}. "
            """An example is "party * year + Q('word count')"."""
        ) from None


@dataclass(frozen=True)
class Formula:
    """A parsed formula.

    Attributes:
        text: The formula as written.
        columns: The metadata column of each variable that it names.
        description: patsy's `ModelDesc`.
    """

    text: str
    columns: dict[str, str]
    description: Any


def parse_formula(text: str, column_names: Sequence[str]) -> Formula:
    """Parse the right-hand side of a formula over the metadata columns `column_names`.

    Raises:
        UsageError: If `text` is not such a formula.
        DataError: If it names a column that does not exist.
    """
    if not isinstance(text, str) or not text.strip():
        raise UsageError(f'formula must be a string such as "party + year", not {text!r:.60}.')
    patsy = import_patsy()
    with _translate_errors(text):
        description = patsy.ModelDesc.from_formula(text)
        expressions = [ast.parse(factor.code) for term in description.rhs_termlist for factor in term.factors]
    if description.lhs_termlist:
        raise UsageError(f"The outcome is the word's vector, so remove what precedes ~ in the formula {text!r:.200}.")
    for expression in expressions:
        _check_operators(expression, text)
        _check_functions(expression, text)
    names = [name for expression in expressions for name in _iter_variable_names(expression, column_names)]
    if not names:
        raise UsageError(f"The formula {text!r:.200} names no metadata column. The columns are {list(column_names)}.")
    return Formula(
        text, {name: find_column(name, column_names, "The corpus's metadata") for name in names}, description
    )


def _check_operators(expression: ast.AST, formula: str) -> None:
    """Raise `UsageError` for an operator that does not have its usual meaning on columns."""
    for node in ast.walk(expression):
        match node:
            case ast.BitXor():
                remedy = "^ is not a power. Write a square as I(year ** 2)"
            case ast.In() | ast.NotIn():
                remedy = "`in` does not apply to a column. Write np.isin(country, ['FRA', 'USA'])"
            case ast.BoolOp() | ast.Not() | ast.Compare(ops=[_, _, *_]):
                remedy = "conditions on columns combine with &, | and ~. Write I((year >= 1950) & (year < 1990))"
            case _:
                continue
        raise UsageError(f"In the formula {formula!r:.200}, {remedy}.")


def _check_functions(expression: ast.AST, formula: str) -> None:
    """Raise `UsageError` unless `expression`, which patsy evaluates as Python, only transforms columns."""
    function_names = {*_FUNCTIONS, *import_patsy().builtins.__all__, "abs"}
    for node in ast.walk(expression):
        match node:
            case ast.Attribute(value=ast.Name(id="np"), attr=name):
                is_allowed = name in _NUMPY_FUNCTIONS or isinstance(vars(np).get(name), np.ufunc)
            case ast.Call(func=ast.Name(id=name)):
                is_allowed = name in function_names
            case ast.Call(func=function):
                is_allowed = isinstance(function, ast.Attribute)
            case _:
                is_allowed = not isinstance(node, ast.Attribute | ast.Lambda | ast.NamedExpr | ast.comprehension)
        if not is_allowed:
            raise UsageError(
                f"The formula {formula!r:.200} uses {ast.unparse(node).strip()!r:.60}. It may call only patsy's "
                "functions, such as C, I and bs, and NumPy's elementwise ones. Add the result as a metadata column."
            )


def _iter_variable_names(expression: ast.AST, column_names: Sequence[str]) -> Iterator[str]:
    """Yield the identifiers that are not functions or contrast codings, and the names quoted as `Q('name')`."""
    nodes = list(ast.walk(expression))
    functions = {node.func for node in nodes if isinstance(node, ast.Call)}
    reserved_names = {*_FUNCTIONS, *import_patsy().builtins.__all__} - set(column_names)
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
                yield name
            case ast.Name(id=name) if node not in functions and name not in reserved_names:
                yield name


class Design:
    """The design matrix of a formula.

    Args:
        formula: The formula.
        covariates: The values of its variables.

    Attributes:
        terms: The name of each column.
        matrix: An array of shape `(document_count, len(terms))` with full column rank.

    Raises:
        UsageError: If the formula cannot be evaluated.
        DataError: If a term is not finite, or is a linear combination of earlier terms.
    """

    def __init__(self, formula: Formula, covariates: Covariates) -> None:
        patsy = import_patsy()
        self._formula = formula
        # patsy names a term by the `repr` of its level, which would otherwise be `np.int64(1950)`.
        with _translate_errors(formula.text), np.printoptions(legacy="1.25"):
            environment = patsy.EvalEnvironment([_FUNCTIONS])
            (self._design_info,) = patsy.design_matrix_builders(
                [formula.description.rhs_termlist], lambda: iter([covariates]), environment
            )
        self.terms: list[str] = self._design_info.column_names
        self.matrix = self.build_matrix(covariates)
        self._check_rank()

    def build_matrix(self, covariates: Covariates) -> Float64Array:
        """Evaluate the terms for other `covariates`, with this design's levels, centers and spline knots."""
        patsy = import_patsy()
        with _translate_errors(self._formula.text):
            keep_missing = patsy.NAAction(NA_types=[])
            (matrix,) = patsy.build_design_matrices([self._design_info], covariates, NA_action=keep_missing)
        is_finite = np.isfinite(matrix).all(axis=0)
        if not is_finite.all():
            raise DataError(
                f"The term {self.terms[is_finite.argmin()]!r} is infinite or undefined for some documents. "
                "Change the formula, or exclude those documents (--where)."
            )
        return np.asarray(matrix, np.float64)

    def _check_rank(self) -> None:
        document_count, term_count = self.matrix.shape
        if document_count <= term_count:
            raise DataError(
                f"The formula has {term_count:,} coefficients, and only {document_count:,} documents contain the word. "
                "Remove terms, or add more text."
            )
        residual_norms = np.abs(np.linalg.qr(self.matrix, "r").diagonal())
        is_dependent = residual_norms <= _RANK_TOLERANCE * np.linalg.norm(self.matrix, axis=0)
        if is_dependent.any():
            dependent_terms = [self.terms[index] for index in np.flatnonzero(is_dependent)[:_MAX_LISTED_TERMS]]
            raise DataError(
                f"Among the documents that contain the word, the terms {dependent_terms} are constant or collinear "
                "with other terms, so they have no estimate. Remove them from the formula, or exclude the rare "
                "categories of an interaction (--where)."
            )
