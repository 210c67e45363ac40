import re
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedma import Clock, Rules
from sedma_referee.bots.arguments import name_bot, parse_bot
from sedma_referee.errors import InputError
from sedma_referee.events import event_file
from sedma_referee.events.event import Entry, Event
from sedma_referee.events.mode import Mode
from sedma_referee.formats import Stage

parse_event = partial(event_file.parse_event, name_bot=name_bot)
read_event = partial(event_file.read_event, name_bot=name_bot)

ROOT = Path(__file__).parents[2]
BOTS = '[[bots]]\nrun = "greedy"\n[[bots]]\nrun = "random"\n'
FULL = """\
name = "Winter cup"
matches = 10
seed = 42
duplicate = false
[rules]
turning = "when_beaten"
[clock]
move_time = "200ms"
bank = 0
startup_time = "1m"
[[stages]]
format = "round_robin"
advance = 2
[[stages]]
format = "knockout"
matches = 4
third_place = false
[[bots]]
name = "Žižka"
run = "python ann/bot.py"
[[bots]]
entrant = "bob"
[[bots]]
submission = "cyril"
"""


def test_every_part_reaches_the_event():
    assert parse_event(FULL, "cup.toml") == Event(
        name="Winter cup",
        stages=(Stage("round_robin", 10, advance=2), Stage("knockout", 4, third_place=False)),
        entries=(
            Entry("Žižka", Mode.LAUNCHED, "python ann/bot.py"),
            Entry("bob", Mode.REMOTE, "bob"),
            Entry("cyril", Mode.HOSTED, "cyril"),
        ),
        rules=Rules(turning="when_beaten"),
        clock=Clock(move_time_ms=200, bank_ms=0),
        duplicate=False,
        startup_ms=60_000,
        seed="42",
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('name = "Winter', '\ufeffname = "Winter'),
        ("\n", "\r\n"),
        ("round_robin", "Round Robin"),
        ("knockout", "Knock-out"),
        ("when_beaten", "when beaten"),
        ("move_time", "Move-Time"),
        ("[[bots]]", "[[Bots]]"),
        ("Žižka", "Z\u030ciz\u030cka"),
        ("matches = 10", 'matches = "10"'),
        ("200ms", "0.2 S"),
    ],
)
def test_as_people_type_and_save_it(tmp_path, old, new):
    path = tmp_path / "cup.toml"
    path.write_bytes(FULL.replace(old, new).encode())
    assert read_event(path) == parse_event(FULL.replace(old, new), "x") == parse_event(FULL, "x")


def test_defaults():
    more = '[[bots]]\nrun = "python ann/bot.py"\n[[bots]]\nrun = "greedy=random"\n'
    event = parse_event(BOTS + more, "events/spring.toml")
    assert (event.name, event.stages) == ("spring", (Stage("round_robin", 20),))
    assert event.names == ["greedy-2", "random", "ann", "greedy"]
    assert event.entries[3].source == "random"


def test_all_skips_only_what_depends_on_the_size_of_the_field():
    stages = '[[stages]]\nformat = "gauntlet"\nchallengers = "ann"\nadvance = 8\n[[stages]]\n'
    assert parse_event('submissions = "All"\n' + stages, "x").everyone == "hosted"
    with pytest.raises(InputError, match="must be even"):
        parse_event('entrants = "all"\nmatches = 3', "x")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("macthes = 4\n" + BOTS, "line 1: unknown key 'macthes'; did you mean 'matches'?"),
        (BOTS + 'nmae = "x"', "line 5, [[bots]] number 2: unknown key 'nmae'; did you mean 'name'"),
        (BOTS + "matches = 4", "line 5, [[bots]] number 2: matches belongs at the top"),
        ("target = 4\n" + BOTS, "line 1: target belongs under [rules]"),
        ('[[bot]]\nrun = "x"', "line 1: unknown key 'bot'; did you mean 'bots'?"),
        ('[bots]\nrun = "x"', "line 1: each of the bots needs a table of its own"),
        ('format = "swis"\n' + BOTS, "not 'swis'; did you mean 'swiss'?"),
        ("\nmatches = 3\n" + BOTS, "line 2: sides alternate, so matches must be even"),
        ("matches = 3\n[[stages]]\n" + BOTS, "line 1: sides alternate"),
        ("matches = true\n" + BOTS, "line 1: matches must be a whole number, not true"),
        ("matches = 2.5\n" + BOTS, "line 1: matches must be a whole number, not 2.5"),
        ("rounds = 3\n" + BOTS, "line 1: rounds is for swiss"),
        ("[rules]\nplayers = 3\n" + BOTS, "line 2: players must be 2 or 4, not 3"),
        ("[rules]\ntarget = 0\n" + BOTS, "line 2: target must be at least 1"),
        ("[clock]\nbank = 5\n" + BOTS, "line 2: bank = '5' is not a duration"),
        ("[clock]\nbank = 5s\n" + BOTS, "line 2: cannot read 'bank = 5s'"),
        ("[clock]\nmove_time = 0\nbank = 0\n" + BOTS, "line 2: move_time and bank are both 0"),
        ("name = “cup”\n" + BOTS, "straight quotes"),
        ("matches = 2\nMatches = 4\n" + BOTS, "line 2: 'matches' is set twice"),
        ('name = "a\\u001bb"\n' + BOTS, "line 1: name will not do"),
        (FULL.replace('"cyril"', '"bob"'), "[[bots]] number 3: the name 'bob' is already that of"),
        (FULL.replace("advance = 2", "advance = 4"), "line 13, [[stages]] number 1: advance must"),
        ('format = "swiss"\n' + FULL, "line 1: this file has [[stages]], so format belongs in"),
        ('format = "gauntlet"\nchallengers = ["gredy"]\n' + BOTS, "did you mean 'greedy'?"),
        (BOTS + 'entrant = "x"', "line 5, [[bots]] number 2: a bot needs exactly one of"),
        (BOTS + "[[bots]]", "line 5, [[bots]] number 3: a bot needs exactly one of"),
        (BOTS + '[[bots]]\nrun = ""', "line 6, [[bots]] number 3: '' names no bot"),
        ('entrants = "all"\nsubmissions = "all"', "line 2: entrants and submissions cannot both"),
        ("", "needs at least 2 [[bots]]"),
        ("#" * 2**20 + "\n", "larger than 1 MiB"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("a" + ".a" * 100_000 + " = 1", "too many dots"),
        ("matches = " + "9" * 5000, "not valid TOML"),
        ("rounds = 0x" + "f" * 5000 + "\n" + BOTS, "line 1: this number is too large"),
        (BOTS * 1001, "at most 2,000"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_mistake_is_one_line_with_its_cause_and_place(text, message):
    with pytest.raises(InputError) as raised:
        parse_event(text, "cup.toml")
    assert message in str(raised.value)
    assert str(raised.value).startswith("cup.toml")
    assert str(raised.value).isprintable()


@given(
    st.sampled_from([line for line in FULL.splitlines() if "=" in line]),
    st.sampled_from(["-1", "nan", "inf", "true", '""', '" "', "[]", "[1]", "{a=1}", "2026-01-01"]),
)
def test_no_value_gives_a_traceback(line, value):
    try:
        event = parse_event(FULL.replace(line, f"{line.split()[0]} = {value}"), "x")
    except InputError as error:
        assert re.match(r"x, line \d+", str(error))
    else:
        assert Event.from_json(event.to_json()).entries == event.entries


def test_an_unreadable_file(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        read_event(tmp_path / "nope.toml")
    (tmp_path / "old.toml").write_bytes(FULL.encode("cp1250"))
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_event(tmp_path / "old.toml")


def test_the_manuals_examples_are_events():
    page = (ROOT / "docs/reference/events.md").read_text(encoding="utf-8")
    page += (ROOT / "docs/reference/grades.md").read_text(encoding="utf-8")
    page += (ROOT / "docs/organisers.md").read_text(encoding="utf-8")
    events = [parse_event(text, "x") for text in re.findall(r"```toml\n(.*?)```", page, re.DOTALL)]
    formats = {stage.format for event in events for stage in event.stages}
    assert formats == {"round_robin", "gauntlet", "swiss", "knockout", "ladder"}


@pytest.mark.parametrize("name", ["round-robin", "cup", "class"])
def test_the_example_events_name_bots_that_exist(name):
    event = read_event(ROOT / f"examples/{name}.toml")
    kinds = {parse_bot(entry.source, ROOT / "examples")[1].kind for entry in event.entries}
    assert kinds == {"builtin"}


def test_an_unnamed_bot_is_called_as_its_folder_or_file_says(tmp_path):
    manifests = {"Class of 27/olga": 'name = "Olga K"', "Class of 27/petr": "", "cyd/bot": ""}
    manifests["dan"] = 'name = "Olga K"'
    for folder, name in manifests.items():
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "bot.toml").write_text(f'{name}\nrun = "./bot"')
    (tmp_path / "Class of 27/eva.py").touch()
    bots = "".join(f'[[bots]]\nrun = "{run}"\n' for run in [*manifests, "Class of 27/eva.py"])
    (tmp_path / "e.toml").write_text(
        f'format = "gauntlet"\nchallengers = ["Olga K", "dan"]\n{bots}'
    )
    event = read_event(tmp_path / "e.toml")
    assert event.names == ["Olga K", "petr", "cyd", "Olga K-2", "eva"]
    assert event.stages[0].challengers == ("Olga K", "Olga K-2")
