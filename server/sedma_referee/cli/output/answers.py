"""Showing what `ask` and `diff` have found."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...check.position_file import describe, text_of
from ...text import count, format_duration
from .terminal import say, show, show_json, show_lines

if TYPE_CHECKING:
    from ...check.answers import Answer
    from ...operations.ask import PositionResult
    from ...operations.diff import Disagreement


def show_result(result: PositionResult) -> None:
    position, answer = result.position, result.answer
    deal = position.play.end.deal
    mark = "WRONG " if not result.is_right else "right " * bool(position.accepted)
    show(f"{mark}{position.name}: {describe(deal.view(deal.seat))}")
    lines = [_answer_text(answer)] if answer else result.problem.splitlines()
    if position.accepted and not result.is_right:
        lines.append(f"Accepted: {text_of(position.accepted)}")
    if result.departures and not (position.accepted and result.is_right):
        turns = count(len(result.earlier), "earlier turn")
        lines.append(f"At {result.departures} of {turns} it would have played another move.")
    show_lines(f"  {line}" for line in lines)


def show_summary(bot: str, results: Sequence[PositionResult], log: Path, is_json: bool) -> None:
    right = sum(result.is_right for result in results)
    if is_json:
        positions = list(map(_result_json, results))
        show_json({"bot": bot, "passed": right == len(results), "positions": positions})
    elif len(results) > 1:
        show(f"{bot} was right at {right} of {len(results)} positions.")
    if log.exists():
        say(f"Its output is in {log}")


def show_disagreements(
    bots: Sequence[str], asked: int, found: Sequence[Disagreement], top: int, is_json: bool
) -> None:
    if is_json:
        listed = [_disagreement_json(bots, each) for each in found]
        show_json({"bots": bots, "asked": asked, "disagreements": listed})
        return
    for each in found[:top]:
        show(f"{each.name}: {describe(each.answers[0].view)}")
        for bot, answer in zip(bots, each.answers, strict=True):
            show(f"  {bot:{max(map(len, bots))}}  {_answer_text(answer)}")
        if each.lead is not None:
            gap = f"{abs(each.lead):.2f} ±{each.margin:.2f} game points"
            if each.better is None:
                show(f"  The judge cannot tell: they are {gap} apart.")
            else:
                show(f"  The judge prefers {each.answers[each.better].move}, by {gap}.")
        show()
    differing = f"{len(found):,} of {count(asked, 'position')}"
    show(f"{bots[0]} and {bots[1]} choose differently at {differing}, leaving suits aside.")
    if found:
        first, second, neither = (sum(e.better == bot for e in found) for bot in (0, 1, None))
        show(
            f"The judge sides with {bots[0]} at {first:,} and with {bots[1]} at {second:,}, "
            f"and cannot tell at {neither:,}."
        )


def _answer_text(answer: Answer) -> str:
    given = answer.problem or f"{answer.move} in {format_duration(answer.think_us / 1e6)}"
    return f"{given}  # {answer.note}" if answer.note else given


def _answer_json(answer: Answer | None, problem: str) -> dict[str, object]:
    return {
        "move": str(answer.move) if answer and answer.move else None,
        "note": answer.note if answer else "",
        "think_ms": answer.think_us / 1000 if answer else None,
        "problem": problem,
    }


def _result_json(result: PositionResult) -> dict[str, object]:
    return {
        "position": result.position.name,
        **_answer_json(result.answer, result.problem),
        "accept": list(map(str, result.position.accepted)),
        "passed": result.is_right,
    }


def _disagreement_json(bots: Sequence[str], found: Disagreement) -> dict[str, object]:
    return {
        "position": found.name,
        "answers": [_answer_json(answer, answer.problem) for answer in found.answers],
        "lead": found.lead,
        "margin": found.margin,
        "better_bot": None if found.better is None else bots[found.better],
    }
