import ast
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
SIBLINGS = {"estimators", "report", "mailfilter", "server"}


def layers():
    """Read the table in the architecture page, so that it cannot go out of date."""
    section = (ROOT / "docs" / "architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return {name: depth for depth, row in enumerate(rows) for name in re.findall(r"`(\w+)/?`", row)}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "textnb" and name[1] != "__version__")


def test_each_module_imports_only_from_the_layers_above_it():
    depth, package = layers(), ROOT / "textnb"
    sources = [(path.relative_to(package).parts[0].removesuffix(".py"), path) for path in package.rglob("*.py")]

    assert {own for own, _ in sources} - {"__init__", "__main__"} == set(depth)
    assert not [
        f"{path.relative_to(package)} imports {other}"
        for own, path in sources
        if own in depth
        for other in imported(path)
        if depth[other] > depth[own] or (other != own and {own, other} <= SIBLINGS)
    ]
