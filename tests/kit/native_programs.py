"""Builds further Rust and C++ programs on the kit that a starter project has already compiled."""

import shutil
import subprocess
from pathlib import Path

from sedma_referee.bots.starters import new_project, search_examples

_PROGRAMS = Path(__file__).parent / "rules_programs"
_CPP = ["c++", "-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror"]


def _build_rust(source, name, project):
    """Cargo builds a file in examples/ without touching the project's own program."""
    (examples := project / "examples").mkdir()
    try:
        shutil.copy(source, examples / f"{name}.rs")
        build = ["cargo", "build", "--release", "--target-dir", "target", "--example", name]
        subprocess.run(build, cwd=project, check=True)
    finally:
        shutil.rmtree(examples)
    return project / "target/release/examples" / name


def rust_rules(project, scratch):
    return [_build_rust(_PROGRAMS / "rust.rs", "rules", project)]


def rust_search(name, project, scratch):
    return _build_rust(search_examples() / "rust/src/main.rs", "search", project)


def _build_cpp(source, program, project):
    """CMake's build cannot be copied, so this takes the libraries from its line for the linker."""
    link = (project / "build/CMakeFiles/bot.dir/link.txt").read_text().split()
    libraries = link[link.index("-o") + 2 :]
    build = [*_CPP, "-I", project, "-isystem", "generated", source, "-o", program, *libraries]
    subprocess.run(build, cwd=project / "build", check=True)
    return program


def cpp_rules(project, scratch):
    return [_build_cpp(_PROGRAMS / "cpp.cpp", scratch / "rules", project)]


def cpp_search(name, project, scratch):
    source = search_examples() / "cpp/bot.cpp"
    return _build_cpp(source, scratch / "search", project)


def cpp_stdio_rules(project, scratch):
    build = [*_CPP, "-DSTDIO", "-I", project, _PROGRAMS / "cpp.cpp", "-o", scratch / "rules"]
    subprocess.run(build, check=True)
    return [scratch / "rules"]


def cpp_stdio_search(name, project, scratch):
    new_project("cpp", scratch / "search", stdio=True, search=True)
    return scratch / "search"
