"""The links that are handed to entrants. `pages_url` is like https://sedma.example.org."""


def personal_link(pages_url: str, token: str) -> str:
    # A browser sends no fragment, so the token reaches no proxy's log.
    return f"{pages_url}/join#{token}" if pages_url and token else ""


def invitation_link(pages_url: str, code: str) -> str:
    return f"{pages_url}/join?code={code}"


def token_in(link_or_token: str) -> str:
    return link_or_token.rpartition("#")[2].strip()


def code_in(link_or_code: str) -> str:
    return link_or_code.rpartition("code=")[2].partition("&")[0].strip().lower()
