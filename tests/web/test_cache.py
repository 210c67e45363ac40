import asyncio

from sedma_referee.web import cache


def test_a_reply_is_shared_for_as_long_as_it_is_being_made(monkeypatch):
    monkeypatch.setattr(cache, "_SHARED_S", 0)

    async def ask():
        replies, is_made = cache.ReplyCache(), asyncio.Event()
        first = replies.get("key", is_made.wait)
        assert replies.get("key", is_made.wait) is first
        is_made.set()
        await first
        later = replies.get("key", is_made.wait)
        assert later is not first
        await later

    asyncio.run(ask())
