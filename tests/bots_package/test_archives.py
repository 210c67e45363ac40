"""Packing and unpacking, and the archives that are refused."""

import gzip
import io
import os
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedma_referee.bots.archives import ArchiveLimits, pack, unpack
from sedma_referee.bots.uploads import pack_upload
from sedma_referee.errors import InputError
from tests.submissions.uploading import archive, link, member

SMALL = ArchiveLimits(unpacked_mb=1, files=20)


def uploaded(folder, target):
    file = io.BytesIO()
    pack_upload(folder, file, lambda _: None)
    unpack(io.BytesIO(file.getvalue()), target, SMALL)
    return {p.relative_to(target).as_posix() for p in target.rglob("*") if not p.is_dir()}


def test_the_digest_is_of_the_files_and_not_of_the_archive(tmp_path):
    def digest(*members):
        return unpack(archive(*members), tmp_path / os.urandom(4).hex(), SMALL).digest

    plain = digest(("a", "1"), ("b/c", "2"))
    dressed = member("./a", mtime=5, uid=7, mode=0o600), "1"
    assert digest(member("./b", tarfile.DIRTYPE), ("b/c", "2"), dressed) == plain
    assert digest(("a", "1"), ("b/c", "3")) != plain
    assert digest((member("a", mode=0o755), "1"), ("b/c", "2")) != plain


def test_programs_and_inner_links_survive_and_set_id_bits_do_not(tmp_path):
    source, file = tmp_path / "source", io.BytesIO()
    (source / "bin").mkdir(parents=True)
    (source / "žluť").write_text("x")
    (source / "žluť").chmod(0o4700)
    (source / "bin/tool").symlink_to(source / "žluť")
    pack(source, ["žluť", "bin/tool"], file)
    unpack(io.BytesIO(file.getvalue()), tmp_path / "copy", SMALL)
    assert os.readlink(tmp_path / "copy/bin/tool") == "../žluť"
    assert (tmp_path / "copy/bin/tool").stat().st_mode & 0o7777 == 0o755


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ([("../out", "x")], "leaves the folder"),
        ([("a/../../out", "x")], "leaves the folder"),
        ([link("a", "../out")], "link that leaves"),
        ([link("d/up", ".."), link("a", "d/up/..")], "link that leaves"),
        ([link("a", "../bot/b")], "link that leaves"),
        ([link("d", "."), link("d/a", "../out")], "both a folder and a file"),
        ([link("a", "b"), ("a", "x")], "twice"),
        ([("a", "x"), member("b", tarfile.LNKTYPE, linkname="a")], "not an ordinary file"),
        ([member("pipe", tarfile.FIFOTYPE)], "not an ordinary file"),
        ([member("device", tarfile.CHRTYPE)], "not an ordinary file"),
        ([("a/" * 60 + "b", "x")], "too deep"),
        ([("a" * 300, "x")], "too long"),
        ([("bad\udcff", "x")], "not UTF-8"),
        ([("a", bytes(600_000)), ("b", bytes(600_000))], "more than 1 MB"),
        ([(f"f{n}", "") for n in range(21)], "more than 20 files"),
        ([(f"d{n}/e/f", "") for n in range(8)], "more than 20 files"),
        ([member("a", pax_headers={"comment": "x" * 100_000})], "headers that are too long"),
    ],
)
def test_a_harmful_archive_is_refused_and_writes_nothing_outside(tmp_path, members, complaint):
    with pytest.raises(InputError, match=complaint):
        unpack(archive(*members), tmp_path / "bot", SMALL)
    assert os.listdir(tmp_path) == ["bot"]


def test_absolute_paths_and_links_are_refused(tmp_path):
    for each in ((f"{tmp_path}/out", "x"), link("a", f"{tmp_path}/out")):
        with pytest.raises(InputError, match="leaves the folder"):
            unpack(archive(each), tmp_path / "bot", SMALL)
    assert os.listdir(tmp_path) == ["bot"]


def test_a_bomb_is_refused_from_its_header(tmp_path):
    header = gzip.compress(member("bomb", size=1 << 40).tobuf() + bytes(1 << 16))
    with pytest.raises(InputError, match="more than 1 MB"):
        unpack(io.BytesIO(header), tmp_path, SMALL)
    assert not os.listdir(tmp_path)


def test_an_archive_that_is_cut_short_anywhere_is_refused(tmp_path):
    whole = archive(a="x" * 999, b="y").getvalue()
    for end in range(len(whole)):
        with pytest.raises(InputError, match="not a whole"):
            unpack(io.BytesIO(whole[:end]), tmp_path / str(end), SMALL)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "b", "d/a", "d/e/a", "a/b"]),
            st.lists(st.sampled_from(["..", ".", "a", "b", "d", "e"]), min_size=1, max_size=4),
        ),
        max_size=4,
    )
)
def test_no_web_of_links_that_is_taken_leads_outside(tmp_path_factory, links):
    folder = tmp_path_factory.mktemp("links").resolve()
    try:
        unpack(archive(*(link(name, "/".join(steps)) for name, steps in links)), folder, SMALL)
    except InputError:
        return
    for name, _ in links:
        assert os.path.commonpath([folder, os.path.realpath(folder / name)]) == str(folder)


def test_vendor_runs_in_a_copy_and_what_it_makes_goes_although_excluded(tmp_path):
    folder = tmp_path / "bot"
    (folder / "deps").mkdir(parents=True)
    (folder / "deps/stale").touch()
    (folder / "bot.toml").write_text(
        'run = "x"\nvendor = ["mkdir deps", "touch deps/fresh"]\nexclude = ["deps/"]'
    )
    assert uploaded(folder, tmp_path / "sent") == {"bot.toml", "deps/fresh"}
    assert os.listdir(folder / "deps") == ["stale"]


def test_a_link_out_of_the_authors_folder_is_never_sent_as_its_file(tmp_path):
    folder = tmp_path / "bot"
    folder.mkdir()
    (folder / "bot.toml").write_text('run = "x"')
    (tmp_path / "private").touch()
    (folder / "key").symlink_to(tmp_path / "private")
    with pytest.raises(InputError, match="key is a link that leaves the folder"):
        uploaded(folder, tmp_path / "sent")
