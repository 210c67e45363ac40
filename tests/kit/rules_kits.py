"""How each kit's rules and search example are built, for the tests and the benchmark.

Each kit has a program in rules_programs/ that answers lines of input until there are no more:

- `play PLAYERS TURNING SEVENS LEADER DECK MOVES`: one line, the TRACE of rule_vectors.txt.
- `sample COUNT TURN`: COUNT lines of `HAND_0/HAND_1/…/STOCK TRACE`, each for a new sample. TURN is
  the protobuf message in hex, or the JSON line for a stdio kit. TRACE comes from playing a copy of
  the sample out at random. The cards (lists with commas, the stock's top first) are read from the
  sample after that.
- `speed COUNT`: one line, the number of moves in COUNT deals under the default rules, each shuffled
  and then played out at random.
"""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sedma_referee.bots.starters import search_examples
from tests.kit import native_programs
from tests.kit.programs import go_program, java_program, node_program

PROGRAMS = Path(__file__).parent / "rules_programs"


def copy_with_example(name, project, scratch):
    """The copy keeps what was built, so that only the example is left to compile."""
    folder = shutil.copytree(project, scratch / f"{name}-search", symlinks=True)
    example = search_examples() / name
    return shutil.copytree(example, folder, copy_function=shutil.copy, dirs_exist_ok=True)


class Kit(NamedTuple):
    rules_program: Callable
    """Builds the program from `(built project, scratch folder)`, and returns its command."""
    search_bot: Callable = copy_with_example
    """Returns the example as a BOT argument, from `(name, built project, scratch folder)`."""


def python_program(project, scratch):
    return [sys.executable, "-m", "tests.kit.rules_programs.python"]


def java_search_bot(name, project, scratch):
    """Maven would take ten times as long as javac, to pack the libraries again."""
    source = search_examples() / "java/src/main/java/bot/Bot.java"
    java, *arguments = java_program(source, project, scratch, package="bot.")
    return shlex.join([java, "-XX:TieredStopAtLevel=1", *arguments])


def typescript_search_bot(name, project, scratch):
    """The project's own build would also check the packages and generate the types again."""
    folder = copy_with_example(name, project, scratch)
    subprocess.run(["node", "node_modules/typescript/bin/tsc"], cwd=folder, check=True)
    return shlex.join(["node", str(folder / "dist/main.js")])


KITS = {
    "python-starter": Kit(python_program),
    "go": Kit(partial(go_program, PROGRAMS / "rules.go")),
    "java": Kit(partial(java_program, PROGRAMS / "RulesProgram.java"), java_search_bot),
    "typescript": Kit(partial(node_program, PROGRAMS / "rules.mjs"), typescript_search_bot),
    "rust": Kit(native_programs.rust_rules, native_programs.rust_search),
    "cpp": Kit(native_programs.cpp_rules, native_programs.cpp_search),
    "cpp-stdio": Kit(native_programs.cpp_stdio_rules, native_programs.cpp_stdio_search),
}
"""The keys are names in clients/. Commands run in the repository's root."""
