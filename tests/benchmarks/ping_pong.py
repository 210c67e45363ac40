"""The baseline for one table: tiny messages to and fro on a bare grpc.aio stream.

It has the referee's own advantages: uvloop, and a unix socket.
"""

import asyncio
import subprocess
import sys
import time

import grpc
import uvloop

from tests.benchmarks.measuring import scratch

ROUND_TRIPS = 20_000


async def _serve(address):
    rate = asyncio.get_running_loop().create_future()

    async def rally(_requests, context):
        await context.read()
        began = time.perf_counter()
        for _ in range(ROUND_TRIPS):
            await context.write(b"ping")
            await context.read()
        rate.set_result(ROUND_TRIPS / (time.perf_counter() - began))

    methods = {"Rally": grpc.stream_stream_rpc_method_handler(rally)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("Bench", methods)])
    server.add_insecure_port(address)
    await server.start()
    print(await rate)
    await server.stop(1)


async def _answer(address):
    async with grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        call = channel.stream_stream("/Bench/Rally")(wait_for_ready=True)
        await call.write(b"hello")
        async for _ in call:
            await call.write(b"pong")


def round_trips_a_second():
    with scratch() as folder:
        command = [sys.executable, "-m", __spec__.name, f"unix://{folder}/socket"]
        with subprocess.Popen([*command, "answer"]):
            return float(subprocess.check_output([*command, "serve"], timeout=120))


if __name__ == "__main__":
    if len(sys.argv) == 1:
        print(f"{round_trips_a_second():,.0f} round trips a second")
    else:
        uvloop.run({"serve": _serve, "answer": _answer}[sys.argv[2]](sys.argv[1]))
