"""What can be checked of the unit and the Containerfile without systemd or a container engine."""

import re
import subprocess
import sys
import tomllib

from tests.deploy.deployment import DEPLOY, Service, program, service_settings
from tests.support import ROOT


def test_systemd_accepts_the_unit(tmp_path):
    text = (DEPLOY / "sedma.service").read_text().replace("/opt/sedma/bin/sedma", sys.executable)
    (tmp_path / "sedma.service").write_text(text)
    command = [program("systemd-analyze"), "verify", "--recursive-errors=no"]
    done = subprocess.run([*command, tmp_path / "sedma.service"], capture_output=True, text=True)
    assert (done.returncode, "sedma.service" in done.stderr) == (0, False), done.stderr


def test_the_unit_has_no_hardening_under_which_the_sandbox_has_not_been_tried():
    hardening = re.compile("Protect|Private|Restrict|SystemCall|Memory|Lock|Proc|NoNew|Capability")
    assert set(filter(hardening.match, service_settings())) == Service.IMITATED


def test_the_containerfile_copies_all_that_the_wheel_is_made_of():
    copies = re.findall(r"(?m)^COPY (.*) \S+$", (DEPLOY / "Containerfile").read_text())
    copied = set(" ".join(copies).split())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packed = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    assert {path.split("/")[0] for path in (*packed, project["project"]["readme"])} <= copied
    assert all((ROOT / path).exists() for path in copied)
