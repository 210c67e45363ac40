"""Builds a program of one file against a built project's kit, and returns its command."""

import os
import subprocess


def go_program(source, project, scratch):
    # These are the flags of bot.toml, so the libraries come from Go's cache.
    build = ["go", "build", "-buildvcs=false", "-tags", "grpcnotrace", "-o", scratch / source.stem]
    subprocess.run([*build, source], cwd=project, check=True)
    return [str(scratch / source.stem)]


def java_program(source, project, scratch, package=""):
    jar = project / "target/bot.jar"
    javac = ["javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-Xlint:all,-path"]
    subprocess.run([*javac, "-Werror", "-cp", jar, "-d", scratch, source], check=True)
    classes = f"{scratch}{os.pathsep}{jar}"
    return ["java", "-XX:+UseSerialGC", "-cp", classes, package + source.stem]


def node_program(source, project, scratch):
    return ["node", str(source), str(project)]
