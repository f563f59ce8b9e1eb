import ast
import re
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_text("utf-8"))
    for path in (ROOT / "textnb").rglob("*.py")
}
SIBLINGS = {"estimators", "report", "server"}


def layers():
    """Read the table in the architecture page, so that it cannot go out of date."""
    section = (ROOT / "docs" / "architecture.md").read_text("utf-8").split("| Layer |")[1].split("\n\n")[0]
    rows = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return {name: depth for depth, row in enumerate(rows) for name in re.findall(r"`(\w+)(?:/|\.py)`", row)}


def imported(tree):
    """Return the package's modules that a module imports, be it at the top, in a function or only for types."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {member if member in SOURCES else node.module for member in members}
    return names & SOURCES.keys() - {"textnb"}


IMPORTS = {name: imported(tree) for name, tree in SOURCES.items() if name not in ("textnb", "textnb.__main__")}


def test_each_module_imports_only_from_the_layers_above_it():
    depth = layers()
    pairs = [(name, name.split(".")[1], other.split(".")[1]) for name, others in IMPORTS.items() for other in others]

    assert {name.split(".")[1] for name in IMPORTS} == set(depth)
    assert not [
        f"{name} imports {other}"
        for name, own, other in pairs
        if depth[other] > depth[own] or (other != own and {own, other} <= SIBLINGS)
    ]


def test_there_is_no_import_cycle():
    try:
        TopologicalSorter(IMPORTS).prepare()
    except CycleError as error:
        pytest.fail(" is imported by ".join(error.args[1]))


def test_only_optional_packages_are_imported_by_name():
    importers = {name for name, tree in SOURCES.items() if re.search(r"import_module|__import__", ast.unparse(tree))}

    assert importers == {"textnb.errors"}


def test_no_two_public_classes_share_a_name():
    names = Counter(node.name for tree in SOURCES.values() for node in tree.body if isinstance(node, ast.ClassDef))

    assert not [name for name, count in names.items() if count > 1 and not name.startswith("_")]
