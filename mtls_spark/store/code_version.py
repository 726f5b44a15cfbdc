"""A cache's version, from the code that computes its rows."""

import ast
import functools
import hashlib
import importlib.util
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from mtls_spark.text.digest import digest

_EVERYTHING = "*"
_ON_IMPORT = ""  # stands for the statements that define no name, such as a loop that fills a table

Name = tuple[str, str]  # a module, and a name at its top level


@dataclass(frozen=True)
class _Module:
    statements: dict[str, list[ast.stmt]]  # by the name that they define
    imports: dict[str, list[Name]]  # by the name that they bind, from the module's own package only


def code_version(*parts: object) -> str:
    """Digest all that shapes a cache's rows.

    A function, class or module counts with every definition of its package that it names, however indirectly.
    Comments, docstrings, annotations, layout and the rest of those files do not count, and nor do other libraries.
    A Path counts by its bytes, and any other part, such as settings or another version, by its `str`.
    """
    return digest(*map(_spelled, parts))


def _spelled(part: Any) -> str:
    if isinstance(part, Path):
        return hashlib.sha256(part.read_bytes()).hexdigest()
    if isinstance(part, ModuleType):
        return _digest_from((part.__name__, _EVERYTHING))
    if callable(part):
        return _digest_from((part.__module__, part.__qualname__.partition(".")[0]))
    return str(part)


@functools.cache
def _digest_from(root: Name) -> str:
    seen: set[Name] = set()
    waiting, code = [root], set()
    while waiting:
        if (current := waiting.pop()) in seen:
            continue
        seen.add(current)
        home, name = current
        module = _parsed(home)
        waiting += [(home, _ON_IMPORT), *module.imports.get(name, ())]
        if name == _EVERYTHING:
            waiting += [(home, one) for one in (*module.statements, *module.imports)]
        if name in module.statements:
            text, used = _definition(current)
            code.add(text)
            waiting += used
    return digest(*sorted(code))


@functools.cache
def _definition(name: Name) -> tuple[str, set[Name]]:
    """Return the code that defines a name, and the names that it uses."""
    module = _parsed(name[0])
    statements = module.statements[name[1]]
    return "\n".join(map(ast.unparse, statements)), _uses(statements, name[0], module)


def _uses(statements: list[ast.stmt], home: str, module: _Module) -> set[Name]:
    used: set[Name] = set()
    waiting: list[Any] = list(statements)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name):
            used.add((home, node.id))
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in module.imports:
            origins = module.imports[node.value.id]
            used.update((other, node.attr if name == _EVERYTHING else name) for other, name in origins)
        elif isinstance(node, list):
            waiting += node
        elif isinstance(node, ast.AST) and not isinstance(node, ast.Constant):
            waiting += [getattr(node, field, None) for field in node._fields]
    return used


@functools.cache
def _parsed(name: str) -> _Module:
    spec: Any = importlib.util.find_spec(name)
    tree = ast.parse(spec.loader.get_source(name))
    imports: dict[str, list[Name]] = defaultdict(list)
    for node in _blocks(tree):
        _strip(node)
        for bound, origin in _imported(node, spec.parent, name.partition(".")[0]):
            imports[bound].append(origin)
    statements: dict[str, list[ast.stmt]] = defaultdict(list)
    for statement in tree.body:
        for defined in _defined(statement):
            statements[defined].append(statement)
    return _Module(dict(statements), dict(imports))


def _blocks(node: ast.AST) -> Iterator[ast.AST]:
    """Walk a tree but for its expressions, which are most of it, and hold no import, docstring or annotation."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _blocks(child)


def _strip(node: ast.AST) -> None:
    """Remove what does not run."""
    if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
        node.body = node.body[1:]
    if isinstance(node, ast.FunctionDef):
        node.returns = None
    elif isinstance(node, ast.arg):
        node.annotation = None
    elif isinstance(node, ast.AnnAssign):
        node.annotation = ast.Constant(None)


def _imported(node: ast.AST, parent: str, package: str) -> Iterator[tuple[str, Name]]:
    if not isinstance(node, ast.ImportFrom):
        return
    source = importlib.util.resolve_name("." * node.level + (node.module or ""), parent)
    if source.partition(".")[0] == package:
        spec: Any = importlib.util.find_spec(source)
        for alias in node.names:
            inner = f"{source}.{alias.name}"
            is_module = spec.submodule_search_locations is not None and importlib.util.find_spec(inner)
            yield alias.asname or alias.name, (inner, _EVERYTHING) if is_module else (source, alias.name)


def _defined(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return []
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
    return [_ON_IMPORT]
