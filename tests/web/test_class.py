"""A teacher and a class who have only browsers, from `sedma serve` to the grades file."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

from tests.launch.sandbox.sandboxing import require_sandbox
from tests.submissions.uploading import shell_bot
from tests.support import PATIENCE_S, Server, sedma
from tests.web.downloads import saved_file
from tests.web.viewing import MARKUP

pytestmark = pytest.mark.xdist_group("class")

ROSTER = (
    "Třída 4.A;;\r\nJméno;Příjmení;UČO\r\nŽofie;Malá;007\r\nJan;Novák;8\r\nEva;Pilná;9\r\nCelkem;;3"
)
# It gives columns to the one who was invited, and adds two more.
SECOND_ROSTER = "name;UČO;E-mail\r\nAnn;11;ann@example.org\r\nbob;12;\r\n=Eva;007;"
BROKEN_BUILD = "echo no compiler; exit 1"
SMALL_WINDOW = {"width": 375, "height": 400}


@pytest.fixture
def server(tmp_path):
    require_sandbox()
    with Server(tmp_path, "--private", "--concurrency=1") as server:
        yield server
        assert "Traceback" not in server.log


@pytest.fixture
def student(browser):
    with browser.new_context(viewport=SMALL_WINDOW) as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        yield context.new_page()


def enter(page, control):
    """A key is far cheaper than a click, which waits for the page to be painted."""
    page.bring_to_front()  # Firefox gives keys only to the window in front.
    with page.expect_navigation():
        control.press("Enter")


def press(page, name):
    enter(page, page.get_by_role("button", name=name, exact=True))


def follow(page, name):
    enter(page, page.get_by_role("link", name=name, exact=True))


def take_next_step(page, step):
    follow(page, "Overview")
    enter(page, page.locator("#next").get_by_role("link", name=step))


def choose_file(field, name, content):
    field.set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def download(page, control):
    page.bring_to_front()
    with page.expect_download() as started:
        control.press("Enter")
    return saved_file(started.value).read_bytes()


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig")), delimiter=";"))


def upload(page, archive, report):
    choose_file(page.get_by_label("Your bot"), "bot.tar.gz", archive.read())
    press(page, "Upload")
    expect(page.locator("#report")).to_contain_text(report)


def invite(teacher, student):
    take_next_step(teacher, "Invite the entrants")
    teacher.get_by_label("Group").fill("5.A")
    teacher.get_by_label("I approve each entrant").check()
    press(teacher, "Make the link")
    student.goto(teacher.locator(".invitation code").inner_text())
    student.get_by_label("Your name").fill("ann")
    press(student, "Join")
    expect(student.locator("h1").first).to_have_text("Waiting for approval")
    take_next_step(teacher, "Approve those who have joined")
    teacher.locator("#waiting").get_by_label("Tick all").check()
    press(teacher, "Approve")
    follow(student, "Check again")
    follow(student, "Go to my bot")


def import_rosters(teacher, server):
    """Return the personal link of Žofie."""
    follow(teacher, "Entrants")
    choose_file(teacher.locator("[name=roster]"), "4a.csv", ROSTER.encode("utf-8-sig"))
    teacher.get_by_label("Group for all").fill("4.A")
    press(teacher, "Preview")
    teacher.get_by_label("Followed by").select_option("Příjmení")
    press(teacher, "Preview")
    teacher.get_by_text("3 new, 1 left out").wait_for()
    assert "4.A" not in [each.group for each in server.admin.entrants()]
    teacher.get_by_label("Import Eva Pilná").uncheck()
    press(teacher, "Import")
    rows = rows_of(download(teacher, teacher.get_by_role("link", name="Download links")))
    assert [(row["name"], row["UČO"]) for row in rows] == [
        ("Žofie Malá", "007"),
        ("Jan Novák", "8"),
    ]

    follow(teacher, "4.A 2")
    teacher.locator("#entrants").get_by_label("Tick all").check()
    teacher.get_by_label("Group for those ticked").fill("5.A")
    press(teacher, "Put in group")
    teacher.get_by_text("Put 2 entrants in 5.A.").wait_for()

    choose_file(teacher.locator("[name=roster]"), "5a.csv", SECOND_ROSTER.encode())
    teacher.get_by_label("Group for all").fill("5.A")
    press(teacher, "Preview")
    press(teacher, "Import")
    expect(teacher.locator("#notices")).to_contain_text("Added 2 entrants. Already there")
    return rows[0]["personal link"]


def extend(teacher, name):
    teacher.get_by_role("combobox", name="Extension for").select_option(name)
    teacher.get_by_label("Until").fill("2101-01-01T18:00")
    press(teacher, "Extend")


def make_event(teacher, server):
    take_next_step(teacher, "Make an event")
    teacher.get_by_label("Name").fill('Úkol "1"')
    teacher.get_by_label("Group").select_option("5.A")
    teacher.get_by_label("Matches in each pairing").fill("4")
    teacher.get_by_label("Players at a table").select_option("2")
    teacher.get_by_label("Game points").fill("1")
    teacher.get_by_label("Time for a move").fill("200s")
    teacher.get_by_label("same decks").check()
    teacher.get_by_label("Pass mark against").select_option("expert")
    press(teacher, "Preview")
    expect(teacher.get_by_role("alert")).to_contain_text(re.compile("^The pass mark's opponent"))
    teacher.get_by_label("Pass mark against").select_option("greedy")
    press(teacher, "Preview")
    expect(teacher.locator("main")).to_contain_text(
        re.compile("4 matches: about .*bob has no upload", re.S)
    )
    assert not list(server.admin.tournaments("prepared"))
    press(teacher, "Create the event")


def make_rulings(teacher, server):
    follow(teacher, "Rulings")
    for label, form in (("Entrant", "disqualification"), ("Disqualified entrant", "undoing")):
        panel = teacher.locator("form", has_text=f"Preview the {form}")
        panel.get_by_label(label).select_option("ann")
        panel.get_by_label("Public reason").fill(MARKUP)
        panel.get_by_label("Private note").fill("Bob told me")
        before = len(list(server.admin.rulings()))
        press(teacher, f"Preview the {form}")
        expect(teacher.locator("main")).to_contain_text("r1-p1")
        assert len(list(server.admin.rulings())) == before
        press(teacher, "Make the ruling")
        expect(teacher.locator(".entry").nth(before)).to_contain_text("Bob told me")
    teacher.get_by_label("Pairing").select_option("r1-p1")
    teacher.locator("form", has_text="the void").get_by_label("Public reason").fill("A power cut")
    press(teacher, "Preview the void")
    expect(teacher.locator("main")).to_contain_text("The new places are not final")
    press(teacher, "Make the ruling")
    *_, ended = server.admin.watch(server.admin.tournament().id)
    assert [each.kind for each in ended.rulings] == ["disqualify", "reinstate", "void"]


def test_a_class_goes_from_an_invitation_to_the_grades_file(server, page, student):
    """Everything is done by links and forms. The API only looks on."""
    teacher, page.foreseen = page, "400"
    teacher.set_viewport_size(SMALL_WINDOW)
    teacher.goto(re.search(r"\S+/sign-in\?key=\S+", server.log)[0])
    press(teacher, "Sign in as the organiser")
    invite(teacher, student)
    personal_link = import_rosters(teacher, server)
    upload(student, shell_bot(build=BROKEN_BUILD), "no compiler")

    take_next_step(teacher, "Set the deadline")
    teacher.locator("[action$=deadline]").get_by_label("Deadline").fill("2001-01-01T18:00")
    press(teacher, "Set the deadline")
    teacher.get_by_role("combobox", name="Upload for").select_option("bob")
    choose_file(teacher.locator("[name=bot]"), "bob.tar.gz", shell_bot(build="exit 1").read())
    press(teacher, "Upload")
    follow(student, "My bot")
    expect(student.locator("#upload")).to_contain_text("The deadline has passed")
    extend(teacher, "ann")
    extend(teacher, "Žofie Malá")
    follow(student, "My bot")
    upload(student, shell_bot(), "version 2 passed")

    make_event(teacher, server)
    follow(teacher, "Overview")
    expect(teacher.locator("main")).to_contain_text(re.compile("1 of 5 can.*2 extensions", re.S))
    take_next_step(teacher, 'Start Úkol "1"')
    press(teacher, "Start")
    expect(teacher.locator("main")).to_contain_text("Žofie Malá has an extension")
    press(teacher, "Start anyway")
    expect(teacher.locator("h1")).to_contain_text("finished")
    student.goto(personal_link)
    press(student, "Sign in")
    student.get_by_role("heading", name="Welcome, Žofie Malá").wait_for()
    assert student.url == f"{server.pages}/join"
    follow(student, "Go to my bot")
    upload(student, shell_bot(), "Check of version 1")
    make_rulings(teacher, server)

    take_next_step(teacher, "Get the grades")
    teacher.get_by_label("Separator").select_option("semicolon")
    data = download(teacher, teacher.get_by_role("button", name="Download the grades"))
    grades = {row["name"]: row for row in rows_of(data)}
    result = grades["ann"]
    wins = int(result["wins against greedy"])
    assert (result["version"], result["matches"], result["percent"]) == ("2", "4", f"{25 * wins},0")
    columns = ("group", "UČO", "E-mail", "status", "passed")
    assert {name: [row[each] for each in columns] for name, row in grades.items()} == {
        "ann": ["5.A", "11", "ann@example.org", "played", "yes" if wins >= 2 else "no"],
        "bob": ["5.A", "12", "", "failed check", "no"],
        "Žofie Malá": ["5.A", "007", "", "late upload", "no"],
        "Jan Novák": ["5.A", "8", "", "no upload", "no"],
        "'=Eva": ["5.A", "007", "", "no upload", "no"],
    }
    assert [name for name, row in grades.items() if row["percent"]] == ["ann"]

    # The command writes the same file.
    variables = server.variables(server.admin_token)
    sedma("grades", "--separator", ";", "-o", "g.csv", cwd=server.folder, **variables)
    assert (server.folder / "g.csv").read_bytes() == data
