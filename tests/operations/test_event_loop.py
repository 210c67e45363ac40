import inspect
import signal

import pytest

from sedma_referee.operations import event_loop


def test_ctrl_c_during_start_up_leaves_no_coroutine_to_warn_about(monkeypatch):
    def interrupted():
        signal.default_int_handler(signal.SIGINT, None)

    async def play():
        raise AssertionError("it was interrupted before it began")

    monkeypatch.setattr(event_loop, "_load_numpy", interrupted)
    main = play()
    with pytest.raises(KeyboardInterrupt):
        event_loop.run_referee(main)
    assert inspect.getcoroutinestate(main) == inspect.CORO_CLOSED
