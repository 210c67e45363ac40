"""Write the files of `released/` with an installed release, which must be the running Python's.

    RELEASE/bin/python -m tests.compatibility.record_release

What a release wrote is never written again: a failing test means that a promise is broken.
"""

import csv
import enum
import gzip
import importlib
import inspect
import json
import shutil
from pathlib import Path

from tests.compatibility.surface import (
    MODULES,
    PATIENT,
    RELEASED,
    SEEDED_MATCH,
    TOURNAMENTS,
    arguments_of,
    fetch,
    find,
    key_paths,
    printed,
    results,
)
from tests.support import SEDMA, Server, background, sedma, wait_until

WORK = Path("/tmp/sedma-fixture")  # A store keeps the paths of its event files and bots.
DATA = WORK / "sedma-data"
ROUTES = """/ /start /sign-in /metrics /contract.zip /play.proto /static/site.css
/tournaments/finished /tournaments/finished/entrant?name=random /tournaments/finished/matches
/tournaments/finished/pairings /tournaments/running/live /tournaments/running/live.json
/tournaments/finished/records.jsonl /tournaments/finished/standings.csv /replay?{0}
/replay/deal.json?{0}&deal=0 /replay/turn.json?{0}&deal=0&move=1 /replay/record.jsonl?{0}"""
JSON_COMMANDS = ("tournaments list", "entrants list", "submissions list")


def write(name, lines):
    (RELEASED / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def python_names():
    for module in map(importlib.import_module, MODULES):
        for name in getattr(module, "__all__", ("ApiError", "Client")):
            for path in (name, *(f"{name}.{each}" for each in members(getattr(module, name)))):
                found = find(full := f"{module.__name__}:{path}")
                arguments = None if isinstance(found, enum.EnumType) else arguments_of(found)
                yield full if arguments is None else f"{full}({arguments})"


def members(value):
    if not inspect.isclass(value):
        return []
    ours = [each for each in value.__mro__ if each.__module__.startswith("sedma")]
    names = {name for each in ours for name in (*vars(each), *inspect.get_annotations(value))}
    return sorted(name for name in names if not name.startswith("_"))


def commands(*words):
    from typer.main import get_command

    from sedma_referee.cli.app import build_app

    command = get_command(build_app())
    for word in words:
        command = command.commands[word]
    flags = [flag for each in command.params for flag in (*each.opts, *each.secondary_opts)]
    yield " ".join(["sedma", *words, *(flag for flag in flags if flag.startswith("-"))])
    for word in getattr(command, "commands", ()):
        yield from commands(*words, word)


def play_locally(outputs):
    def run(name, *arguments):
        done = sedma(*arguments, "--json", cwd=WORK)
        outputs[name] = json.loads(done.stdout)

    aside = ("--data", "aside", "--records")
    run("run", "run", "finished.toml")
    run("run --dry-run", "run", "finished.toml", "--dry-run")
    run("check", "check", "lines")
    run("match", *SEEDED_MATCH.split(), *PATIENT, *aside, RELEASED / "match.jsonl")
    sedma("run", "interrupted.toml", *aside, RELEASED / "uninterrupted.jsonl", cwd=WORK)
    command = [*SEDMA, "run", "interrupted.toml", "--concurrency", 8]
    with background(command, cwd=WORK, log=WORK / "run.log", HOLD=1):
        wait_until(lambda: "interrupted." in printed("export", "--data", DATA))


def serve(outputs):
    with Server(WORK) as server:
        admin = server.admin
        printed("entrants", "import", WORK / "roster.csv", "--data", DATA)
        with (WORK / "roster-tokens.csv").open(encoding="utf-8-sig") as file:
            tokens = {row["name"]: row["token"] for row in csv.DictReader(file)}
        write("tokens.json", [json.dumps(tokens | {"admin": server.admin_token}, indent=1)])
        printed("new", "python", WORK / "starter")
        sedma("submit", "starter", cwd=WORK, **server.variables(tokens["ann"]))
        for name in ("hosted", "running", "ladder"):
            printed("tournaments", "create", WORK / f"{name}.toml", "--start", "--data", DATA)
        wait_until(lambda: admin.tournament("ladder").matches)
        admin.pause("ladder")
        wait_until(lambda: admin.tournament("hosted").state == "finished")
        admin.void("hosted", "r1-p1", "The host was swapping")
        wait_until(lambda: admin.tournament("hosted").state == "finished")
        wait_until(lambda: admin.tournament("running").matches == 2)
        for command in JSON_COMMANDS:
            outputs[command] = json.loads(printed(*command.split(), "--json", "--data", DATA))
        first = next(admin.records("finished")).id
        routes = ROUTES.format(f"match={first}").split()
        replies = {route: fetch(server, route) for route in routes}
        write("routes.txt", (f"{route} {kind}" for route, (kind, _) in replies.items()))
        # The other JSON routes serve only the pages' own scripts.
        outputs |= {r: json.loads(body) for r, (_, body) in replies.items() if "turn.json" in r}


def main():
    shutil.copytree(RELEASED / "inputs", WORK)
    outputs = {}
    play_locally(outputs)
    serve(outputs)
    write("python.txt", python_names())
    write("commands.txt", commands())
    keys = (f"{name}: {key}" for name, value in outputs.items() for key in sorted(key_paths(value)))
    write("json-keys.txt", keys)
    write("results.json", [json.dumps({id_: results(DATA, id_) for id_ in TOURNAMENTS}, indent=1)])
    write("export.jsonl", printed("export", "--data", DATA).splitlines())
    assert not (DATA / "sedma.db-wal").exists()
    (RELEASED / "sedma.db.gz").write_bytes(gzip.compress((DATA / "sedma.db").read_bytes(), mtime=0))
    shutil.copytree(DATA / "uploads", RELEASED / "uploads")
    shutil.rmtree(WORK)


if __name__ == "__main__":
    main()
