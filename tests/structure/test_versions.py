"""The packages that CMake does not make each state the version themselves."""

import re

import pytest
from harness.games import ROOT, VERSION

STATEMENTS = {
    "clients/csharp/Orrery.Client.csproj": r"<Version>(.+)</Version>",
    "clients/csharp/package.json": r'"version": "(.+)"',
    "clients/godot/addons/orrery/client.gd": r'const VERSION := "(.+)"',
    "clients/js/package.json": r'"version": "(.+)"',
    "clients/python/pyproject.toml": r'\nversion = "(.+)"',
    "package-lock.json": r'"name": "@orrery/client",\s+"version": "(.+)"',
}


@pytest.mark.parametrize("path", STATEMENTS)
def test_a_package_has_the_projects_version(path: str) -> None:
    assert re.findall(STATEMENTS[path], (ROOT / path).read_text()) == [VERSION]
