import os

import pytest

from sedma_referee.bots.arguments import parse_bots
from sedma_referee.bots.changes import BotChangedError, FileWatch


@pytest.fixture
def watch(tmp_path):
    manifest = 'run = "sh out/bot.sh"\nexclude = ["out/", "state"]'
    (tmp_path / "bot.toml").write_text(manifest)
    for path in ("out/bot.sh", "lib/play.py", "weights", "state", "debug.log", ".play.py.swp"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text("1")
    watch = FileWatch(parse_bots(["ann=.", "bob=python lib/play.py", "greedy"], tmp_path))
    watch.require_unchanged(["ann", "bob", "greedy"])
    return watch


@pytest.mark.parametrize(
    ("name", "path", "how"),
    [
        ("ann", "weights", "changed"),
        ("ann", "out/bot.sh", "changed"),
        ("ann", "lib/random.py", "added"),
        ("ann", "bot.toml", "removed"),
        ("bob", "lib/play.py", "changed"),
    ],
)
def test_a_change_is_named_even_if_size_and_time_stay(tmp_path, watch, name, path, how):
    before = (tmp_path / path).stat() if how == "changed" else None
    (tmp_path / "draft").write_text("2")
    (tmp_path / "draft").replace(tmp_path / path)
    if before:
        os.utime(tmp_path / path, ns=(before.st_atime_ns, before.st_mtime_ns))
    if how == "removed":
        (tmp_path / path).unlink()
    watch.require_unchanged(["greedy"])
    with pytest.raises(BotChangedError, match=f"{name}'s file {path} was {how}"):
        watch.require_unchanged([name])


def test_only_a_change_of_what_may_play_counts(tmp_path, watch):
    for path in ("state", "debug.log", ".play.py.swp", "moves.txt"):
        (tmp_path / path).write_text("22")
    (tmp_path / "weights").write_text("1")
    watch.require_unchanged(["ann", "bob"])
    (tmp_path / "weights").write_text("22")
    with pytest.raises(BotChangedError, match="weights was changed"):
        watch.require_unchanged(["ann"])
