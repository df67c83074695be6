import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from harness.games import ROOT
from harness.programs import environment, orrery
from helpers import url


def python(*arguments, **variables):
    command = sys.executable, *map(str, arguments)
    env = environment({"PYTHONPATH": None, **variables})
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_installed_wheel_runs_the_manuals_first_example(swarm):
    shutil.copytree(ROOT / "clients/python", "source")
    offline = "--no-index", "--no-deps", "--no-cache-dir"
    python("-m", "pip", "wheel", *offline, "--no-build-isolation", "./source")
    [wheel] = Path().glob("*.whl")
    assert wheel.name == f"orrery_client-{orrery('--version').split()[1]}-py3-none-any.whl"
    shutil.rmtree("source")
    python("-m", "pip", "install", *offline, "--target", "installed", wheel)
    assert Path("installed/orrery/py.typed").exists()
    [metadata] = Path("installed").glob("*.dist-info/METADATA")
    assert {"License: MIT", "License-File: LICENSE"} <= set(metadata.read_text().splitlines())

    example = re.search("```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1]
    Path("example.py").write_text(example.replace("tcp://127.0.0.1:7777", url(swarm())))
    assert "I am at" in python("example.py", PYTHONPATH="installed")


def test_the_license_is_in_no_form_that_some_setuptools_refuses():
    project = tomllib.loads((ROOT / "clients/python/pyproject.toml").read_text())["project"]
    assert not {"license", "license-files"} & project.keys()
    assert not any(line.startswith("License") for line in project["classifiers"])
