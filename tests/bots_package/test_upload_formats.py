"""Uploads as people make them, and the .zip files that are refused."""

import io
import os
import stat
import struct
import tarfile
import unicodedata
import warnings
import zipfile

import pytest

from sedma_referee.bots.archives import ArchiveLimits, unpack
from sedma_referee.bots.manifest import read_manifest
from sedma_referee.bots.upload_formats import standard_archive
from sedma_referee.errors import InputError
from tests.submissions.uploading import archive, link, member, unix_entry, zipped

SMALL = ArchiveLimits(unpacked_mb=1, files=30)
BOT = ("bot.toml", 'run = "x"')
LINK = stat.S_IFLNK | 0o777


@pytest.fixture
def received(tmp_path):
    def receive(file, name=""):
        scratch = tmp_path / os.urandom(4).hex()
        scratch.mkdir()
        (scratch / "sent").write_bytes(file.getvalue())
        with standard_archive(scratch / "sent", name, scratch, SMALL).open("rb") as standard:
            unpack(standard, scratch / "bot", SMALL)
        return scratch / "bot"

    return receive


def files_of(folder):
    return {p.relative_to(folder).as_posix() for p in folder.rglob("*") if not p.is_dir()}


def test_a_zip_from_windows_gets_its_paths_line_endings_and_modes(received):
    top = "Můj bot (2)\\bot\\"
    files = {
        "bot.toml": '\ufeffrun = "./out/bot"\r\nbuild = "./build.sh"\r\nexclude = ["out/"]\r\n',
        "build.sh": "\ufeff#!/bin/sh\r\nmake\r\n",
        "data\\weights.txt": "1\r\n2\r\n",
        "data\\Thumbs.db": "",
        "out\\bot.exe": "MZ",
        "my env\\pyvenv.cfg": "",
        "my env\\Lib\\bot.toml": "",
    }
    folder = received(zipped((top, ""), *((top + path, text) for path, text in files.items())))
    assert files_of(folder) == {"bot.toml", "build.sh", "data/weights.txt"}
    assert (folder / "build.sh").read_bytes() == b"#!/bin/sh\nmake\n"
    assert os.access(folder / "build.sh", os.X_OK)
    assert (folder / "data/weights.txt").read_bytes() == b"1\r\n2\r\n"
    assert not os.access(folder / "data/weights.txt", os.X_OK)


def test_a_zip_from_macos_keeps_its_accents_modes_and_inner_links(received):
    name = unicodedata.normalize("NFD", "žluť").encode()
    file = zipped(
        ("bot/bot.toml", 'run = "x"'),
        (unix_entry("bot/" + "?" * len(name), 0o100755), "x"),
        (unix_entry("bot/same", LINK), "bot.toml"),
        (unix_entry("bot/.venv/bin/python", LINK), "/opt/python"),
        *(("bot/.DS_Store", ""), ("__MACOSX/bot/._bot.toml", ""), ("bot/.git/HEAD", "")),
    )
    folder = received(io.BytesIO(file.getvalue().replace(b"?" * len(name), name)))
    assert files_of(folder) == {"bot.toml", "žluť", "same"}
    assert os.access(folder / "žluť", os.X_OK)
    assert os.readlink(folder / "same") == "bot.toml"


def test_a_tar_with_a_folder_around_it_is_the_same_bot(received):
    file = archive(
        *(("./a/bot.toml", 'run = "x"'), ("a/._bot.toml", ""), ("a/old/bot.toml", "")),
        *(("a/venv/pyvenv.cfg", ""), link("a/venv/python", "/usr/bin/python3"), ("note.txt", "")),
    )
    assert files_of(received(file)) == {"bot.toml", "old/bot.toml"}


def test_what_vendor_made_stays_although_it_is_excluded(received):
    manifest = 'run = "x"\nbuild = "y"\nvendor = "z"\nexclude = ["deps/"]'
    assert "deps/a" in files_of(received(zipped(("bot.toml", manifest), ("deps/a", ""))))


def test_a_standard_archive_is_kept_as_it_came(tmp_path):
    (tmp_path / "sent").write_bytes(archive(BOT, a="1").getvalue())
    assert standard_archive(tmp_path / "sent", "", tmp_path, SMALL) == tmp_path / "sent"


@pytest.mark.parametrize(
    ("text", "is_stdio"),
    [
        ("import random, sedma\r\n", False),
        ("import sys\nfrom sedma import run\nsys.stdin.close()", False),
        ("import sys, sedma_referee.rules\nfor line in sys.stdin: pass", True),
    ],
)
def test_one_python_file_gets_a_manifest(received, text, is_stdio):
    folder = received(io.BytesIO(text.encode()), "Random (1).PY")
    assert (folder / "bot.py").read_bytes() == text.encode()
    assert read_manifest(folder).run == ("python", "bot.py")
    assert read_manifest(folder).stdio == is_stdio


def patched(file, offset, format_, value):
    """Change a field of the last entry in a .zip's directory."""
    data = bytearray(file.getvalue())
    struct.pack_into(format_, data, data.rindex(b"PK\1\2") + offset, value)
    return io.BytesIO(data)


@pytest.mark.parametrize(
    ("file", "complaint"),
    [
        (lambda: zipped(BOT, ("..\\out", "x")), "leaves the folder"),
        (lambda: zipped(BOT, ("/out", "x")), "leaves the folder"),
        (lambda: zipped(BOT, ("C:\\out", "x")), "leaves the folder"),
        (lambda: zipped(BOT, (unix_entry("a", LINK), "../out")), "link that leaves"),
        (lambda: archive(("b/bot.toml", ""), link("b/a", "../out")), "link that leaves"),
        (lambda: zipped(BOT, (unix_entry("d", LINK), "."), ("d/a", "")), "both a folder"),
        (lambda: zipped(BOT, ("d/a", "1"), ("d\\a", "2")), "twice"),
        (lambda: zipped(BOT, (unix_entry("a", stat.S_IFIFO), "")), "not an ordinary file"),
        (lambda: archive(("b/bot.toml", ""), member("b/a", tarfile.LNKTYPE)), "not an ordinary"),
        (lambda: zipped(BOT, ("a/" * 60 + "b", "")), "too deep"),
        (lambda: zipped(BOT, (".venv/a", bytes(2 << 20))), "more than 1 MB"),
        (lambda: zipped(BOT, *((f"f{n}", "") for n in range(30))), "more than 30 files"),
        (lambda: patched(zipped(BOT, ("a", bytes(2 << 20))), 24, "<I", 9), "not a whole .zip"),
        (lambda: patched(zipped(BOT, ("a", "x")), 24, "<I", 999), "not a whole .zip"),
        (lambda: patched(zipped(BOT, ("a", "x")), 20, "<I", 99999), "not a whole .zip"),
        (lambda: patched(zipped(BOT), 8, "<H", 1), "without a password"),
        (lambda: zipped(BOT, method=zipfile.ZIP_BZIP2), "with Deflate"),
        (lambda: zipped(("a/bot.toml", ""), ("b/bot.toml", "")), "several bots"),
        (lambda: zipped(("a/bot.toml.txt", "")), "no bot.toml; rename a/bot.toml.txt"),
        (zipped, "no bot.toml; add one"),
        (lambda: io.BytesIO(b"Rar!\x1a\x07"), "not a .zip, a .tar.gz or a .py"),
        (io.BytesIO, "is empty"),
    ],
)
def test_a_harmful_or_useless_upload_is_refused(received, tmp_path, file, complaint):
    with warnings.catch_warnings(action="ignore"), pytest.raises(InputError, match=complaint):
        received(file())
    assert not list(tmp_path.rglob("out"))


def test_a_zip_that_is_damaged_anywhere_is_taken_or_refused_in_words(received):
    whole = zipped(BOT, ("a", "x" * 99)).getvalue()
    refused = 0
    for at in range(len(whole)):
        try:
            folder = received(io.BytesIO(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]))
            assert (folder / "bot.toml").read_text() == BOT[1]
        except InputError:
            refused += 1
    assert refused > 50
