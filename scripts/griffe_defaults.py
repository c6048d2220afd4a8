"""An extension of the API reference's parser, which shows a default such as `_DEFAULT_WINDOW` as its value."""

import griffe


def resolve_constant(expression, modules):
    """Follow a reference to a constant of the package. Any other expression is returned unchanged."""
    if not isinstance(expression, griffe.ExprName | griffe.ExprAttribute):
        return expression
    if not expression.canonical_path.startswith("compsem."):
        return expression
    try:
        target = modules[expression.canonical_path]
    except KeyError:
        return expression
    if not target.is_attribute or target.value is None:
        return expression
    return resolve_constant(target.value, modules)


class ResolveDefaults(griffe.Extension):
    def on_function(self, *, func, **kwargs):
        for parameter in func.parameters:
            parameter.default = resolve_constant(parameter.default, func.modules_collection)
