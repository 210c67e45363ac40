"""One campaign from start to end, inside its namespaces."""

import time
import traceback
from collections import Counter

from tests.benchmarks.fault_campaign import audit, disks, faults
from tests.benchmarks.fault_campaign.entrants import Entrants
from tests.benchmarks.fault_campaign.events import Events, remote_event, series
from tests.benchmarks.fault_campaign.journal import Journal, OutOfTimeError
from tests.benchmarks.fault_campaign.server import Server

_EXAMPLES = 5
_ANSWER_S = 60


def run(options):
    """Returns the exit status."""
    print(f"Seed {options.seed}. To follow it: tail -f {options.folder}/campaign.log", flush=True)
    journal = Journal(options.folder, 60 * options.minutes)
    server = Server(options.folder, options.python, journal)
    try:
        server.start()
        entrants, events = Entrants(server, journal), Events(server, journal, options.seed)
        try:
            _play(options, server, entrants, events, journal)
        except (OutOfTimeError, KeyboardInterrupt):
            journal.problem("other problems", "the campaign was given up before its end")
            journal.allow(0)
            time.sleep(1)  # Every thread's wait has ended by then, and with it any full disk.
        _audit(options, server, entrants, events, journal)
    except Exception:
        journal.problem("other problems", traceback.format_exc())
    server.stop()
    _report(journal)
    disks.save(options.folder)
    print(f"The store, the records and the logs are in {options.folder}", flush=True)
    return int(bool(journal.problems))


def _play(options, server, entrants, events, journal):
    entrants.start_remote_bots(options.python, options.folder)
    journal.join([journal.start_thread(entrants.upload_hosted_bots)])
    journal.note("the hosted bots have passed their checks")
    journal.start_thread(events.follow_records)
    injector = faults.Injector(server, entrants, events, journal)
    drawn = faults.draw(options.seed, options.faults)
    injecting = journal.start_thread(injector.inject, drawn, options.turns)

    def is_enough():
        return not injecting.is_alive() and events.honest_turns >= options.turns

    programme = series(options.turns, options.move_ms)
    playing = [journal.start_thread(events.play, each, is_enough) for each in programme]
    remote = remote_event(options.turns), lambda: injector.turns_wanted, is_enough
    journal.join([injecting, *playing, journal.start_thread(events.keep_up, *remote)])
    journal.join(injector.lasting)
    tenths = Counter(10 * turns // (events.honest_turns + 1) for turns in injector.turns_at_faults)
    print("Faults in each tenth of the honest turns:", *(tenths[each] for each in range(10)))
    journal.wait(
        lambda: all(each.state in ("passed", "failed") for each in server.admin.submissions())
    )


def _audit(options, server, entrants, events, journal):
    journal.allow(_ANSWER_S)
    journal.wait(server.admin.submission_rules)
    audit.check_uploads(server, entrants.accepted, journal)
    finished = audit.finished_standings(server, events, journal)
    server.stop()
    records = audit.exported_records(server, options.folder / "records.jsonl", journal)
    audit.check_faults(records, journal)
    audit.check_shown(records, dict(events.shown), journal)
    audit.check_schedules(records, events.created, finished, journal)


def _report(journal):
    counts = dict(journal.counts)
    injected = {f"  {kind.replace('_', ' ')}": counts.pop(kind, 0) for kind in faults.KINDS}
    figures = {"seconds": round(journal.seconds), "faults": sum(injected.values()), **injected}
    figures |= dict(sorted(counts.items()))
    figures |= {kind: len(journal.problems.get(kind, ())) for kind in audit.PROBLEMS}
    for name, figure in figures.items():
        print(f"{name:<50}{figure:>12,}")
    for kind, texts in journal.problems.items():
        print(f"\n{kind.capitalize()}:", *texts[:_EXAMPLES], sep="\n  ")
    print("\nFAILED" if journal.problems else "\nPassed", flush=True)
