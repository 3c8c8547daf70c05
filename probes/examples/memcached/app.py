"""A hookproof state probe: snapshots a memcached over TCP, one entry for each key."""

import json
from urllib.parse import unquote_to_bytes

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import snapshot
from wit_world.imports import tcp


def ask(connection: int, command: bytes) -> bytes:
    """The answer, without the END that closes it."""
    tcp.send(connection, command + b"\r\n")
    answer = b""
    while not answer.endswith(b"END\r\n"):
        more = tcp.receive(connection)
        if not more or (answer + more).startswith((b"ERROR", b"BUSY")):
            raise Err(snapshot.Failure_Other(f"memcached answered {answer + more!r}"))
        answer += more
    return answer.removesuffix(b"END\r\n")


def read(host: str, port: int) -> list[snapshot.Entry]:
    connection, entries = tcp.connect(host, port), []
    for line in ask(connection, b"lru_crawler metadump hash").splitlines():
        key = unquote_to_bytes(line.split()[0].removeprefix(b"key="))
        _, _, value = ask(connection, b"get " + key).partition(b"\r\n")
        text = value.removesuffix(b"\r\n").decode(errors="backslashreplace")
        entries.append(snapshot.Entry(key.decode(errors="backslashreplace"), text))
    return entries


class Snapshot(exports.Snapshot):
    def take(self, config: str) -> list[snapshot.Entry]:
        settings = json.loads(config)
        try:
            return read(settings.get("host", "127.0.0.1"), settings.get("port", 11211))
        except Err as error:
            # The host's own words name the grant that is missing.
            raise Err(snapshot.Failure_Other(error.value.value)) from error
