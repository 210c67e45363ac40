"""The operation that answers each RPC. `access.ALLOWED` says who may call it."""

from functools import partial

from .dispatcher import Operation
from .entrants import EntrantOperations
from .erasure import ErasureOperations
from .grades import get_grades
from .invitations import InvitationOperations
from .organisers import OrganiserOperations
from .practice import PracticeOperations
from .results import ResultOperations
from .submission_summaries import SummaryOperations
from .submissions import SubmissionOperations
from .tournaments import TournamentOperations


def operations_by_rpc(
    reader: ResultOperations,
    tournaments: TournamentOperations,
    entrants: EntrantOperations,
    submissions: SubmissionOperations,
    erasure: ErasureOperations,
) -> dict[str, Operation]:
    invitations = InvitationOperations(reader.database, entrants)
    organisers = OrganiserOperations(reader.database, entrants)
    practice = PracticeOperations(reader.database, tournaments, submissions.check_times)
    summaries = SummaryOperations(reader.database, submissions.build_queue.files)
    return {
        "GetTournament": reader.get_tournament,
        "ListTournaments": reader.list_tournaments,
        "WatchTournament": reader.watch_tournament,
        "ListPairings": reader.list_pairings,
        "GetStandings": reader.get_standings,
        "GetRecord": reader.get_record,
        "ListRecords": reader.list_records,
        "StreamRecords": reader.stream_records,
        "CreateTournament": tournaments.create_tournament,
        "DryRun": tournaments.dry_run,
        "StartTournament": tournaments.start_tournament,
        "PauseTournament": tournaments.pause_tournament,
        "ResumeTournament": tournaments.resume_tournament,
        "CancelTournament": tournaments.cancel_tournament,
        "Disqualify": tournaments.rulings.disqualify,
        "VoidPairing": tournaments.rulings.void_pairing,
        "Reinstate": tournaments.rulings.reinstate,
        "PreviewRuling": tournaments.rulings.preview_ruling,
        "ListRulings": reader.list_rulings,
        "GetGrades": partial(get_grades, reader),
        "StartPractice": practice.start_practice,
        "AddEntrant": entrants.add_entrant,
        "ImportEntrants": entrants.import_entrants,
        "PreviewImport": entrants.preview_import,
        "ListEntrants": entrants.list_entrants,
        "RotateToken": entrants.rotate_token,
        "RevokeEntrant": entrants.revoke_entrant,
        "SetGroup": entrants.set_group,
        "CreateInvitation": invitations.create_invitation,
        "ListInvitations": invitations.list_invitations,
        "WithdrawInvitation": invitations.withdraw_invitation,
        "GetInvitation": invitations.get_invitation,
        "Join": invitations.join,
        "ApproveEntrants": invitations.approve_entrants,
        "DeclineEntrants": invitations.decline_entrants,
        "AddOrganiser": organisers.add_organiser,
        "ListOrganisers": organisers.list_organisers,
        "RemoveOrganiser": organisers.remove_organiser,
        "ListAuditLog": organisers.list_audit_log,
        "GetSubmissionRules": submissions.get_submission_rules,
        "Submit": submissions.submit,
        "GetSubmission": submissions.get_submission,
        "ListSubmissions": submissions.list_submissions,
        "DownloadSubmission": submissions.download_submission,
        "RollBack": submissions.roll_back,
        "ListSubmissionSummaries": summaries.list_submission_summaries,
        "DownloadAllSubmissions": summaries.download_all_submissions,
        "RenameEntrant": erasure.rename_entrant,
        "EraseEntrant": erasure.erase_entrant,
        "DeleteTournament": erasure.delete_tournament,
        "SetDeadline": submissions.set_deadline,
        "ReadLogs": submissions.read_logs,
    }
