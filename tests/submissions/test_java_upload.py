"""A Java upload brings its jar, which must not outlive the sources that it was made from."""

import shutil

import pytest

from sedma_referee.bots.builds import run_step
from sedma_referee.bots.manifest import read_manifest
from sedma_referee.bots.starters import new_project


def test_maven_keeps_the_jar_of_an_upload_only_until_a_source_changes(tmp_path):
    if not shutil.which("javac"):
        pytest.skip("the Java starter needs a JDK")
    folder = tmp_path / "bot"
    new_project("java", folder)
    manifest, config = read_manifest(folder), folder / ".mvn/maven.config"
    run_step(manifest.vendor[-1], folder, "bot")
    run_step(manifest.build[0], folder, "bot")
    assert "-Pvendored" in config.read_text()
    with (folder / "src/main/java/bot/Bot.java").open("a") as source:
        source.write("// An edit.\n")
    run_step(manifest.build[0], folder, "bot")
    assert not config.exists()
