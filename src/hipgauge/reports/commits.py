"""Links from a stored run's tags to its repository. GitHub, GitLab and Gitea all take these addresses."""

import re
from urllib.parse import quote

from hipgauge.history import Entry
from hipgauge.render.board import Link

COMMIT, REPOSITORY = "commit", "repository"

_WEB_ADDRESS = re.compile(r"(https?://)(?:[^/]*@)?([^/@?#\s]+/[^?#\s]*?)(?:\.git)?/*")
"""A name and password before the host are left out."""


def tag_links(entry: Entry) -> list[Link]:
    """The repository is shown only as the commit's link."""
    url = f"{home}/commit/{_commit(entry)}" if (home := _repository(entry)) else ""
    tags = ((key, value) for key, value in entry.tags.items() if key != REPOSITORY)
    return [Link(f"{key} {value}", url if key == COMMIT else "") for key, value in tags]


def change_links(old: Entry, new: Entry) -> dict[str, str]:
    """By tag: where the changes between two runs can be read."""
    if not ((home := _repository(new)) and _commit(old) and _commit(new)):
        return {}
    return {COMMIT: f"{home}/compare/{_commit(old)}...{_commit(new)}"}


def _commit(entry: Entry) -> str:
    return quote(entry.tags.get(COMMIT, ""), safe="", errors="replace")


def _repository(entry: Entry) -> str:
    address = _WEB_ADDRESS.fullmatch(entry.tags.get(REPOSITORY, ""))
    return address[1] + address[2] if address else ""
