"""Decide whether a test can run in the trusted process.

There it gets copies of plain values, and cannot touch the student's process. A test that tried to would still pass
on the solution, and could then never fail. So a test is trusted only if all that it uses is known to need no more.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator

from .. import names
from ..model import Master, MasterCell

# Packages that compute and compare values.
PLAIN_PACKAGES = names.words("""
    cmath collections copy course_assets datetime decimal fractions functools hashlib itertools json math nose
    numbers numpy operator pandas pytest random re scipy sklearn statistics string typing unittest __future__
""")
# These reach past values: to a namespace, a file, an object's identity or a setting of the whole process.
REACHING_BUILTINS = names.words("__import__ delattr dir eval exec get_ipython globals id locals open setattr vars")
REACHING_WORDS = names.words("""
    mock MonkeyPatch seed set_state setstate errstate seterr option_context set_option config_context set_config
    base flags shares_memory may_share_memory assertIs assertIsNot assert_is assert_is_not assertNoLogs
    assert_no_warnings main
""")


def why_not_trusted(test: MasterCell, master: Master) -> str:
    """Empty for a test that can be trusted. The release's proof finds the reasons that only a run can show."""
    own = names.statements(test.trusted)
    imports: dict[str, set[str]] = defaultdict(set)
    code_of: dict[str, list[str]] = defaultdict(list)
    functions = set(names.BUILTINS)
    for cell in master.cells[: master.cells.index(test)]:
        code = names.statements(cell.trusted)
        for name, target in names.imported(code):
            imports[name].add(target)
        for statement in code:
            for name in names.bound([statement]) - imports.keys():
                code_of[name].append(names.text([statement]))
        if cell.role in ("given", "answer"):
            released = names.statements(cell.source)
            functions.update(node.name for node in released if isinstance(node, names.DEFINITIONS))
            functions.update(name for name, _ in names.imported(code))

    used = names.reached(names.read(test.trusted) - names.bound(own), code_of)
    given = [statement for name in sorted(used) for source in code_of[name] for statement in names.statements(source)]
    helpers = [statement for statement in given if isinstance(statement, names.DEFINITIONS)]
    targets = {target for name in [*used, "*"] for target in imports[name]}
    targets.update(target for _, target in names.imported([*own, *helpers]))
    replaced = names.bound(statement for statement in own if not isinstance(statement, names.IMPORTS)) & functions

    reasons = [f"it uses `{target}`" for target in sorted(targets) if not _is_plain(target)]
    reasons += [reason for statement in [*own, *helpers] for reason in _reasons_in(statement)]
    reasons += ["it uses `mock`" for statement in given if "mock" in names.words(names.text([statement]))]
    reasons += [f"it replaces `{name}`" for name in sorted(replaced)]
    return reasons[0] if reasons else ""


def _is_plain(target: str) -> bool:
    package, *parts = target.split(".")
    return package in PLAIN_PACKAGES and not REACHING_WORDS.intersection(parts)


def _reasons_in(statement: ast.stmt) -> Iterator[str]:
    for name in sorted(names.read(names.text([statement])) & REACHING_BUILTINS):
        yield f"it uses `{name}`"
    for node in ast.walk(statement):
        match node:
            case ast.Attribute(attr=name) if name in REACHING_WORDS or name.startswith("__"):
                yield f"it uses `{name}`"
            case ast.Attribute(attr=name, ctx=ast.Store() | ast.Del()):
                yield f"it sets the attribute `{name}`"
            case ast.Name(id=name, ctx=ast.Del()) | ast.Global(names=[name, *_]):
                yield f"it removes or replaces `{name}`"
            case ast.Compare(left=left, ops=[ast.Is() | ast.IsNot()], comparators=[right]):
                if not _is_constant_or_type(left) and not _is_constant_or_type(right):
                    yield "it asks whether two names hold the same object"


def _is_constant_or_type(node: ast.expr) -> bool:
    match node:
        case ast.Constant() | ast.Call(func=ast.Name(id="type")):
            return True
    return False
