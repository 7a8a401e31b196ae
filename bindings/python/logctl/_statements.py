"""Which variables and attributes a statement of the user's source reads and writes, for tracing."""

import ast
import functools
import inspect
import linecache
from types import FrameType, GetSetDescriptorType, MemberDescriptorType
from typing import Any, NamedTuple

Path = tuple[str, ...]  # ("self", "x") for self.x


class Statement(NamedTuple):
    """A simple statement, or the head of a compound one."""
    line: int
    reads: list[Path]
    passes: list[Path]  # whole, as arguments
    writes: list[Path]  # by assigning to their elements


def resolve(value: Any, attributes: Path) -> Any:
    """None if there is no such attribute. It runs none of the user's code."""
    for name in attributes:
        found = inspect.getattr_static(value, name, None)
        try:
            is_slot = isinstance(found, (GetSetDescriptorType, MemberDescriptorType))
            value = found.__get__(value) if is_slot else found
        except (AttributeError, TypeError):
            return None
    return value


def _path(node: ast.AST) -> Path:
    """Empty unless the node is a variable or an attribute of one."""
    if isinstance(node, ast.Attribute):
        return (*base, node.attr) if (base := _path(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def _collect(node: ast.AST, parent: ast.AST, statement: Statement) -> None:
    is_target = isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del))
    if isinstance(parent, ast.AugAssign) and is_target:
        statement.reads.append(_path(node.value if isinstance(node, ast.Subscript) else node))
    if isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Store) and (
            node is parent.value):
        statement.writes.append(_path(node))
    elif not is_target:
        is_passed = isinstance(parent, (ast.Call, ast.keyword))
        (statement.passes if is_passed else statement.reads).append(_path(node))
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt):
            _collect(child, node, statement)


@functools.cache
def _statements(file: str) -> dict[int, Statement]:
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:
        return {}
    found = {}
    for node in ast.walk(tree):  # outer ones first, so that inner ones take their own lines
        if isinstance(node, ast.stmt):
            statement = Statement(node.lineno, [], [], [])
            _collect(node, tree, statement)
            for paths in statement.reads, statement.passes, statement.writes:
                paths[:] = filter(None, paths)
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1):
                found[line] = statement
    return found


def statement_at(frame: FrameType) -> Statement:
    return _statements(frame.f_code.co_filename).get(frame.f_lineno) or Statement(
        frame.f_lineno, [], [], [])
