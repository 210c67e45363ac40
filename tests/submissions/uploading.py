"""Small archives, and the bots that go into them."""

import io
import tarfile
import zipfile

from tests.support import sedma

STDIO_BOT = r"""
echo "$GREETING" >&2
while read -r turn; do
    case $turn in
    *'"playable":[]'* | *'"playable": []'*) echo stop ;;
    *) rest=${turn#*'"playable":'}; rest=${rest#*'"'}; echo "${rest%%'"'*}" ;;
    esac
done
"""
MANIFEST = 'protocol = "stdio"\nrun = "sh made.sh"\nbuild = "sh build.sh"\n'
EVENT = """
name = "{name}"
format = "{format}"
submissions = "all"
matches = 2
[rules]
players = 2
target = 1
[clock]
move_time = "200s"
[[bots]]
run = "greedy"
"""


def member(name, kind=tarfile.REGTYPE, **attributes):
    info = tarfile.TarInfo(name)
    info.type = kind
    for key, value in attributes.items():
        setattr(info, key, value)
    return info


def link(name, target):
    return member(name, tarfile.SYMTYPE, linkname=target)


def archive(*members, **files):
    """A member is a TarInfo, or a pair of a name or a TarInfo and the content."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as tar:
        for each in (*members, *files.items()):
            info, content = each if isinstance(each, tuple) else (each, b"")
            info = member(info) if isinstance(info, str) else info
            content = content.encode() if isinstance(content, str) else content
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    file.seek(0)
    return file


def unix_entry(name, mode):
    entry = zipfile.ZipInfo(name)
    entry.create_system, entry.external_attr = 3, mode << 16
    return entry


def zipped(*members, method=zipfile.ZIP_DEFLATED):
    """A member is a pair of a name or a ZipInfo, and the content. A name is as from Windows."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as zip_:
        for entry, content in members:
            info = zipfile.ZipInfo(entry) if isinstance(entry, str) else entry
            info.create_system = 0 if isinstance(entry, str) else info.create_system
            zip_.writestr(info, content, method)
    file.seek(0)
    return file


def shell_bot(greeting="hello", build="", **files):
    """A stdio bot whose build writes the script that plays."""
    script = f"{build}\n(echo \"GREETING='{greeting}'\"; cat play.sh) > made.sh"
    return archive(("bot.toml", MANIFEST), ("build.sh", script), ("play.sh", STDIO_BOT), **files)


def event(name, format_="round_robin"):
    return EVENT.format(name=name, format=format_)


class Entrant:
    def __init__(self, server, name):
        self.name, self._server = name, server
        self.token = server.admin.add_entrant(name).token
        self.client = server.client(self.token)

    def submit(self, file, expected="passed"):
        version = self.client.wait_for_check(self.client.submit(file).version)
        assert version.state == expected, version.report + self._server.log
        return version

    def sedma(self, *arguments, **options):
        server = self._server
        return sedma(*arguments, cwd=server.folder, **options, **server.variables(self.token))


def play(server, tournament):
    """The digests with which each hosted bot played."""
    *_, ended = server.admin.watch(tournament)
    assert ended.state == "finished"
    return {name: set(digests) for name, digests in digests_played(server, tournament).items()}


def digests_played(server, tournament):
    played = {}
    for record in server.admin.records(tournament):
        assert not record.faults
        for name, bot in zip(record.seats, record.bots, strict=True):
            if bot.mode == "hosted":
                played.setdefault(name, []).append(bot.digest)
    return played
