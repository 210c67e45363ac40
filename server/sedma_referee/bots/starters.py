"""The starter projects and .proto files that ship with the referee, and `sedma new`."""

import shutil
from pathlib import Path

import sedma

from ..errors import InputError, SedmaError
from ..files import require_empty
from ..text import did_you_mean, printable
from .build_mark import MARK_FOLDER
from .manifest import MANIFEST, read_manifest

LANGUAGES = ("python", "typescript", "go", "java", "rust", "cpp")
STDIO_LANGUAGES = ("java", "cpp")
_OTHER_SPELLINGS = {"py": "python", "ts": "typescript", "golang": "go", "c++": "cpp"}
_PLAY_PROTO = "sedma/v1/play.proto"
_WHAT_NEXT = """
## What next

```sh
sedma match . greedy                        # 100 matches against a built-in bot
sedma analyse --matches 2                   # the worst moves, each with a better one
sedma match . ../old --sprt-points 0 0.03   # is it better than the copy in ../old?
sedma diff . ../old                         # where do the two choose differently?
sedma league --help                         # rate all your versions against each other
```

To get past rules of thumb, search: deal the unseen cards at random, play each legal move out, and
take the best on average. `sedma new LANGUAGE DIR --search` writes a bot that does that.

In PowerShell, `NAME=value` cannot stand before a command. First set `$env:NAME = "value"`.
"""


def proto_folder() -> Path:
    """The folder that holds `sedma/v1/*.proto`."""
    return _shipped() / "proto"


def search_examples() -> Path:
    """The folder that has, for each starter, the files that `--search` writes over its own."""
    return _shipped() / "clients/search-examples"


def new_project(language: str, folder: Path, *, stdio: bool = False, search: bool = False) -> str:
    """Write a starter project into `folder`, which is new or empty. Returns the bot's name."""
    starter = _starter(language, stdio)
    if search and not (search_examples() / starter.name).is_dir():
        raise InputError(f"the {starter.name} starter has no search example; leave out --stdio")
    try:
        require_empty(folder)
        _copy_tree(starter, folder)
        if search:
            _copy_tree(search_examples() / starter.name, folder)
        if starter.name == "cpp-stdio":
            _copy_cpp_rules(starter.with_name("cpp"), folder, search)
        if starter.name == "python-starter":
            _copy_tree(Path(sedma.__file__).parent, folder / "sedma")
        _copy_file(proto_folder() / _PLAY_PROTO, folder / "proto" / _PLAY_PROTO)
        with (folder / "README.md").open("a", encoding="utf-8") as readme:
            readme.write(_WHAT_NEXT)
        manifest = (folder / MANIFEST).read_text(encoding="utf-8")
        # Without a name it goes by its folder's, so a copy can be told from the original.
        manifest = manifest.removeprefix('name = "starter"\n')
        (folder / MANIFEST).write_text(manifest, encoding="utf-8")
    except OSError as error:
        raise SedmaError(printable(f"cannot write the project in {folder}: {error}")) from None
    return read_manifest(folder.resolve()).name


def _starter(language: str, stdio: bool) -> Path:
    known = _OTHER_SPELLINGS.get(language.lower(), language.lower())
    if known not in LANGUAGES:
        advice = did_you_mean(known, LANGUAGES) or (
            f"; there are kits for {', '.join(LANGUAGES)}, and any other plays as stdio:COMMAND"
        )
        raise InputError(f"there is no kit for {language!r}{advice}")
    if stdio and known not in STDIO_LANGUAGES:
        raise InputError(
            f"--stdio is for {' and '.join(STDIO_LANGUAGES)}; leave it out for {known}"
        )
    suffix = "-stdio" if stdio else "-starter" if known == "python" else ""
    return _shipped() / "clients" / (known + suffix)


def _copy_cpp_rules(kit: Path, folder: Path, search: bool) -> None:
    """Both C++ starters use the one copy of these files."""
    for header in ("sedma/deal.h", "sedma/moves.h"):
        _copy_file(kit / header, folder / header)
    if search:
        _copy_file(search_examples() / "cpp/search.h", folder / "search.h")


def _shipped() -> Path:
    """Where clients/ and proto/ are: inside an installed package, or else in the checkout."""
    package = Path(__file__).parents[1]
    return package / "shipped" if (package / "shipped").is_dir() else package.parents[1]


def _copy_tree(source: Path, target: Path) -> None:
    for path in source.iterdir():
        if path.is_file():
            _copy_file(path, target / path.name)
        elif path.name not in ("__pycache__", MARK_FOLDER):
            _copy_tree(path, target / path.name)


def _copy_file(source: Path, target: Path) -> None:
    """The copy can be edited even if the installed file is read-only."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(target.stat().st_mode | source.stat().st_mode & 0o111)
