"""setup.cfg says what the source needs. .ci/test_wheel.py tries the installed result."""

import ast
import configparser
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
# Imported only to answer a caller who already uses them.
THE_CALLERS_OWN = {"pandas", "polars", "sklearn"}
# In the standard library from Python 3.14, and a backport before it.
ZSTD = {"compression", "backports", "backports-zstd"}


@pytest.fixture(scope="module")
def requirements():
    """The required dependencies, and those of every extra for users."""
    config = configparser.ConfigParser()
    config.read(ROOT / "setup.cfg", "utf-8")
    extras = [lines for name, lines in config["options.extras_require"].items() if name != "test"]
    lines = "\n".join([config["options"]["install_requires"], *extras]).splitlines()
    return [Requirement(line) for line in lines if line]


def modules_imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=module) | ast.Call(func=ast.Name(id="require"), args=[ast.Constant(module)]):
                yield module


def test_the_dependencies_are_exactly_what_the_source_imports(requirements):
    modules = {name.partition(".")[0] for path in (ROOT / "textnb").rglob("*.py") for name in modules_imported_by(path)}
    foreign = modules - sys.stdlib_module_names - THE_CALLERS_OWN - ZSTD - {"textnb"}
    providers = packages_distributions()

    imported = {canonicalize_name(providers.get(module, [module])[0]) for module in foreign}

    assert imported == {canonicalize_name(requirement.name) for requirement in requirements} - ZSTD


def test_every_dependency_has_a_lower_bound_for_the_lowest_run_to_pin(requirements):
    assert not [str(one) for one in requirements if ">=" not in {bound.operator for bound in one.specifier}]
