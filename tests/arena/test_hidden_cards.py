from collections import Counter

import pytest

from sedma_referee.records import turns
from tests.arena.pairings import ONE_DEAL, bot, bot_text, diaries, faults, job, play
from tests.support import sedma


def view(turn):
    return turn.seed, tuple(turn.hand)


def test_no_process_sees_a_deck_from_two_seats_or_in_two_matches(tmp_path):
    pair = [bot("punctual", name, tables=4, diary=tmp_path) for name in ("ann", "bob")]
    records = play(job(tmp_path, *pair, pairs=6, players=4))
    labels = {}
    for record in records:
        record.shuffle.secret = bytes(32).hex()
        labels |= {view(sent.turn): record.shuffle.label for sent in turns(record)}
    assert Counter(record.shuffle.label for record in records) == {f"p.{n}": 2 for n in range(6)}
    assert len(diaries(tmp_path)) == 8
    for diary in diaries(tmp_path):
        assert len({turn.seat for turn in diary.turns}) == 1
        sittings = {(labels[view(turn)], turn.table) for turn in diary.turns}
        assert len(sittings) == len(dict(sittings)) == 6


def test_only_the_offender_is_told_what_the_fault_was(tmp_path):
    innocent = bot("punctual", "innocent", diary=tmp_path)
    play(job(tmp_path, bot("illegal_card", diary=tmp_path), innocent))
    assert len(diaries(tmp_path)) == 4
    for diary in diaries(tmp_path):
        [ruled] = diary.notices("fault")
        assert ruled.kind == "illegal_move"
        assert bool(ruled.explanation) == (diary.frames[0].welcome.entrant == "rogue")


def test_a_public_log_shows_nothing_that_a_playing_bot_said(tmp_path, warnings):
    records = play(job(tmp_path, bot("exits_mid_match"), pairs=5), is_public=True)
    assert len(faults(records)) == 10
    assert "failed 3 times" in str(warnings())
    assert "out of ideas" not in str(warnings())


@pytest.fixture(scope="module")
def pried(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pried")
    bots = [bot_text("pries", name, diary=folder) for name in ("ann", "bob")]
    flags = (*ONE_DEAL, "--matches", 2, "--move-time", "60s", "--seed", "open-sesame")
    done = sedma("match", *bots, *flags, cwd=folder, SEDMA_TOKEN="of-an-admin", COLOUR="green")
    assert "warning" not in done.stderr
    return done.stdout.split("Secret: ")[1].split()[0], diaries(folder)


@pytest.mark.xdist_group("pried")
def test_a_token_is_one_processes_and_opens_one_stream(pried):
    _, written = pried
    assert len({diary.all("environment")[0]["SEDMA_TOKEN"] for diary in written}) == 4
    assert all(diary.all("other_stream") == ["UNAUTHENTICATED"] * 2 for diary in written)


@pytest.mark.xdist_group("pried")
def test_a_bot_is_given_neither_the_seed_nor_an_admins_token(pried):
    secret, written = pried
    for diary in written:
        assert diary.all("environment")[0]["COLOUR"] == "green"
        for hidden in ("open-sesame", "of-an-admin", secret):
            assert hidden not in str(diary.entries)
