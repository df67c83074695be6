"""The pages on operating a server, held to the real program."""

import re
from pathlib import Path

from harness.programs import orrery

DOCS = Path(__file__).resolve().parents[2] / "docs"
PAGE = (DOCS / "operating.md").read_text()


def test_its_config_file_passes_the_check():
    Path("orrery.ini").write_text(re.search(r"```ini\n(.*?)```", PAGE, re.S)[1])
    Path("jwt-secret").write_text("0" * 64)
    assert "entities=5000" in orrery("serve", "--config", "orrery.ini", "--check-config")


def test_it_has_every_limit_with_its_default():
    defaults = dict(re.findall(r"(--[\w-]+) .*\(default: (\d+)\)", orrery("serve", "--help")))
    limits = {flag: defaults[flag] for flag in defaults if re.search("max|timeout|budget", flag)}
    rows = re.findall(r"\| `(--[\w-]+)` \| ([\d,]+) \|", (DOCS / "limits.md").read_text())
    assert {flag: value.replace(",", "") for flag, value in rows} == limits


def test_it_has_every_metric(blank):
    names = re.findall(r"^# TYPE (\w+)", blank.fetch("/metrics")[1], re.M)
    assert names and not [name for name in names if f"`{name}`" not in PAGE]
