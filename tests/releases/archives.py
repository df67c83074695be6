"""The fixture `release`: each archive beside this file, unpacked."""

import json
import subprocess
import tarfile
from pathlib import Path

import pytest
from harness.programs import environment

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


def version_of(archive):
    return archive.name.removesuffix(".tar.xz")


class Release:
    def __init__(self, archive, folder):
        with tarfile.open(archive) as contents:
            contents.extractall(folder)
        self.version = version_of(archive)
        self.folder = folder
        self.source = folder / "source"
        self.answers = json.loads((folder / "answers.json").read_text())


@pytest.fixture(scope="session", params=ARCHIVES, ids=version_of)
def release(request, tmp_path_factory):
    return Release(request.param, tmp_path_factory.mktemp("release"))


def assert_kept(then, now, place="the answer"):
    """Maps may have gained keys. All else must be as it was."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            assert key in now, f"{place} has lost {key!r}"
            assert_kept(value, now[key], f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now)):
            assert_kept(*pair, f"{place}[{index}]")
    else:
        assert now == then, f"{place} was {then!r}, and is {now!r}"


def call(*command, **variables):
    """The output of a command that succeeds, however long it takes on this machine."""
    words = [str(word) for word in command]
    done = subprocess.run(words, env=environment(variables), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, *options):
    # Debian 13's msgpack-c.pc has a relative `includedir`, on which 0.1.0's own build fails.
    includes = "-DPKG_CONFIG_ARGN=--define-variable=includedir=/usr/include"
    call("cmake", "-GNinja", "-S", source, "-B", folder, includes, *options)
    call("cmake", "--build", folder)
    return Path(folder).resolve()
