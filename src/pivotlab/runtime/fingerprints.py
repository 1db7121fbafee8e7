"""A hash of the code that computes a result, for the work cache's keys."""

import ast
from functools import cache
from importlib import metadata
from pathlib import Path

from pivotlab.core.digests import digest

PACKAGE = Path(__file__).parents[1]

# These modules decide where work runs and what is shown of it, and never what it computes.
CHANGE_NO_RESULT = ("pivotlab.runtime", "pivotlab.training.curves")
# Libraries that affect a result without being imported by name.
_INDIRECT_DEPENDENCIES = {"transformers": ("torch", "tokenizers"), "sacremoses": ("regex",)}


@cache
def code_digest(module: str) -> str:
    """Hash a module's code, the code that it imports, and the versions of their libraries.

    Comments, docstrings, layout, messages and progress bars are left out. A file with a module's
    stem, such as languages.csv beside languages.py, counts as part of that module.
    """
    parts: dict[str, object] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name in parts:
            continue
        top, *inner = name.split(".")
        path = PACKAGE.joinpath(*inner).with_suffix(".py")
        if top != PACKAGE.name:
            parts[top] = _versions(top)
            waiting += _INDIRECT_DEPENDENCIES.get(top, ())
        elif inner and path.is_file():
            tree = _WithoutWording().visit(ast.parse(path.read_bytes()))
            data_files = sorted(set(path.parent.glob(f"{path.stem}.*")) - {path})
            parts[name] = [ast.dump(tree), data_files]
            waiting += _imported_names(tree)
    return digest(parts)


def _imported_names(tree: ast.Module) -> list[str]:
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


class _WithoutWording(ast.NodeTransformer):
    """An AST pass that drops docstrings, messages, progress bars and CHANGE_NO_RESULT imports."""

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if (node.module or "").startswith(CHANGE_NO_RESULT) else node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        is_docstring = isinstance(node.value, ast.Constant)
        return None if is_docstring or _is_call(node.value, "log.", "bar.") else node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise(node.exc.func) if isinstance(node.exc, ast.Call) else node

    def visit_If(self, node: ast.If) -> ast.AST | None:
        self.generic_visit(node)
        return node if node.body or node.orelse or _assigns(node.test) else None

    def visit_With(self, node: ast.With) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        node.items = [item for item in node.items if not _is_call(item.context_expr, "progress(")]
        return node if node.items else node.body


def _is_call(node: ast.expr, *prefixes: str) -> bool:
    is_call = isinstance(node, ast.Call) and ast.unparse(node).startswith(prefixes)
    return is_call and not _assigns(node)


def _assigns(node: ast.expr) -> bool:
    return any(isinstance(part, ast.NamedExpr) for part in ast.walk(node))


_distributions = cache(metadata.packages_distributions)


@cache
def _versions(library: str) -> dict[str, str]:
    return {name: metadata.version(name) for name in _distributions().get(library, ())}
