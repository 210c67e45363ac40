import subprocess
import sys

from tests.support import environment

_REPORTS_ITS_MODULES = """
import atexit, sys
atexit.register(lambda: print(*sys.modules))
from sedma_referee.cli import main
main()
"""


def test_a_match_on_a_new_store_loads_nothing_that_it_does_not_use(tmp_path):
    match = ["match", "random", "random", "--players", "2", "--matches", "2", "--target", "1"]
    command = [sys.executable, "-c", _REPORTS_ITS_MODULES, *match]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment(), text=True)
    loaded = set(output.splitlines()[-1].split())
    commands = {name for name in loaded if name.startswith("sedma_referee.cli.commands.")}
    assert commands == {"sedma_referee.cli.commands.match"}
    assert not loaded & {"alembic", "dask", "jinja2", "prometheus_client", "rustworkx", "starlette"}
    assert not loaded & {"sedma.client", "sedma_referee.rpc", "sedma_referee.web"}
