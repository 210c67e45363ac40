"""Follows the author's guide up to the competition.

Every match is cut to one deal, unless SEDMA_WHOLE_GUIDE is set, which takes minutes.
"""

import os
import re
import shutil

import pytest

from tests.support import ROOT, sedma

IS_WHOLE = bool(os.environ.get("SEDMA_WHOLE_GUIDE"))


def apply_diff(diff, file):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    assert file.read_text().count(old) == 1, old
    file.write_text(file.read_text().replace(old, new))


def run(line, folder):
    program, *words = line.split()
    if program == "cp":
        return shutil.copytree(folder / words[1], folder / words[2])
    if not IS_WHOLE and (words[0] == "match" or words[:2] == ["league", "add"]):
        words += ["--target", "1", "--move-time", "20s"]
    if not IS_WHOLE and words[:2] == ["league", "run"]:
        words[2:] = ["--matches", "2"]
    return sedma(*words, cwd=folder, timeout=600).stdout


@pytest.mark.timeout(1200)
def test_the_guide_leads_from_the_starter_to_beating_greedy(tmp_path):
    guide = (ROOT / "docs/authors.md").read_text("utf-8").partition("## 5.")[0]
    outputs = {}
    for kind, block in re.findall(r"(?s)```(\w+)\n(.*?)```", guide):
        if kind == "diff":
            apply_diff(block, tmp_path / "mybot/bot.py")
        for line in block.splitlines() if kind == "sh" else ():
            print(line, output := run(line, tmp_path), sep="\n")
            outputs.setdefault(line.split()[1], []).append(output)

    starter, test, searcher = outputs["match"]
    leads = [float(re.search(r"a deal: (\S+)", each)[1]) for each in (starter, searcher)]
    assert leads[0] < 0 < leads[1]
    assert "8S at move 0, and AS was better: a ten or an ace not led" in outputs["analyse"][0]
    assert re.search(r"(?s)\bAS\b.*merit 1", outputs["ask"][0])
    assert "match-1.r1-p1.0a:0:0" in outputs["diff"][0]
    assert "SPRT: H1" in test
    assert re.search(r"(?s)v1.*v2", outputs["league"][-1])
