"""Waiting for a check, with a made-up server."""

from concurrent.futures import ThreadPoolExecutor

import grpc

from sedma.client import Client
from sedma.v1 import submissions_pb2 as pb
from sedma.v1 import submissions_pb2_grpc as pb_grpc


def test_a_wait_outlasts_a_server_that_is_stopping_and_tells_of_each_change_once():
    queued, checking = pb.Submission(state="queued", queue_place=2), pb.Submission(state="checking")
    answers, changes = iter([queued, None, queued, checking, pb.Submission(state="passed")]), []

    class Scripted(pb_grpc.SubmissionServiceServicer):
        def GetSubmission(self, _request, context):
            if (answer := next(answers)) is None:
                context.abort(grpc.StatusCode.CANCELLED, "stopping")
            return pb.GetSubmissionResponse(submission=answer)

    server = grpc.server(ThreadPoolExecutor(1))
    pb_grpc.add_SubmissionServiceServicer_to_server(Scripted(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        with Client(f"127.0.0.1:{port}", "", "") as client:
            assert client.wait_for_check(1, on_change=changes.append).state == "passed"
    finally:
        server.stop(None).wait()
    assert changes == [queued, checking]
