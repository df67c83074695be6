"""ORRERY_CLEAN_ROOT may name a root that debootstrap has made already."""

import os
import shutil
from pathlib import Path

import pytest
from harness.nats import Nats
from roots import make_clean_root


@pytest.fixture(scope="session")
def clean_root(tmp_path_factory):
    """To be copied, and left as it is."""
    if given := os.environ.get("ORRERY_CLEAN_ROOT"):
        yield Path(given)
        return
    root = tmp_path_factory.mktemp("clean")
    root.chmod(0o755)  # or only root could run anything inside it
    make_clean_root(root)
    yield root
    shutil.rmtree(root)


@pytest.fixture
def nats(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    servers = Nats(1)
    try:
        yield servers.start()
    finally:
        servers.kill()
