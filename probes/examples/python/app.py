"""A hookproof state probe: snapshots a JSONL store, one entry for each record."""

import json
from collections import Counter

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import snapshot

USAGE = 'pass {"path": "/absolute/path/store.jsonl", "id": "the id field"}'


def name_of(line: str, id_field: str) -> str | None:
    """The record's id. A line that is half written has none, but is state too."""
    try:
        return f"{id_field}={json.loads(line)[id_field]}"
    except (ValueError, KeyError, TypeError):
        return None


class Snapshot(exports.Snapshot):
    def take(self, config: str) -> list[snapshot.Entry]:
        settings = json.loads(config)
        path, id_field = settings.get("path"), settings.get("id", "id")
        if not (isinstance(path, str) and path.startswith("/")):
            raise Err(snapshot.Failure_BadConfig(USAGE))
        try:
            with open(path, encoding="utf-8", errors="backslashreplace") as store:
                lines = [line.strip() for line in store]
        except OSError as error:
            # An empty snapshot would pass for "nothing changed".
            advice = f"{error}; check `path`, and add its folder to `grants.read`"
            raise Err(snapshot.Failure_Denied(advice)) from error

        entries = []
        seen: Counter[str] = Counter()
        for number, line in enumerate(lines, start=1):
            if line:
                name = name_of(line, id_field) or f"line {number}"
                seen[name] += 1
                # Keys must be unique, and a record that is stored twice must show.
                key = name if seen[name] == 1 else f"{name} ({seen[name]})"
                entries.append(snapshot.Entry(key, line))
        return entries
