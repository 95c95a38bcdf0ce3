"""Which environment variables belong in a fingerprint, and keeping credentials out of it.

The rules are the regular expressions of variables.json, which the executable is built with too.
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

PREFIX = "env."
"""Of a variable's key in a context."""
HIDDEN = "(hidden)"

_RULES = {
    rule: re.compile("|".join(patterns), re.IGNORECASE)
    for rule, patterns in json.loads(Path(__file__).with_suffix(".json").read_bytes()).items()
}


def is_unrelated(key: str) -> bool:
    """Whether a context's key is a variable that no runtime reads. Earlier releases recorded some."""
    return key.startswith(PREFIX) and _RULES["unrelated"].search(key.removeprefix(PREFIX)) is not None


@lru_cache(maxsize=256)
def shown(name: str, value: str) -> str:
    """The value, unless it or the name suggests a credential. Then all of it is hidden."""
    return HIDDEN if _RULES["secret_name"].search(name) or _RULES["secret_value"].search(value) else value


def without_credentials(context: Mapping[str, str]) -> dict[str, str]:
    """Every context that is read goes through this, since earlier releases stored values as they were."""
    return {
        key: shown(key.removeprefix(PREFIX), value) if key.startswith(PREFIX) else value
        for key, value in context.items()
    }
