"""Starts programs, and compares them in turns."""

import os
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target"))
CREDENTIALS = {"SWML_BASIC_AUTH_USER": "user", "SWML_BASIC_AUTH_PASSWORD": "pass", "SKILLBASE_MCP_TOKEN": "token"}


def cargo(*arguments: str) -> None:
    subprocess.run(["cargo", *arguments, "--quiet", "--release", "--target-dir", TARGET], cwd=HERE, check=True)


def ratios(ours: Callable[[], float], *others: Callable[[], float], count: int = 9) -> list[float]:
    """The median of ours to each other, over interleaved rounds."""
    rounds = [[measure() for measure in (ours, *others)] for _ in range(count)]
    return [statistics.median(row[0] / row[index + 1] for row in rounds) for index in range(len(others))]


@dataclass
class Server:
    url: str
    pid: int

    def resident_bytes(self) -> int:
        return 1024 * int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)]))


@contextmanager
def listening(*command: str, tools: int = 5) -> Iterator[Server]:
    """Starts a server whose last argument is its loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet, environment = subprocess.DEVNULL, {**os.environ, **CREDENTIALS, "BENCH_TOOLS": str(tools)}
    with subprocess.Popen([*command, str(port)], env=environment, stdout=quiet, stderr=quiet) as server:
        try:
            for _ in range(300):
                with socket.socket() as knock:
                    if knock.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield Server(f"http://127.0.0.1:{port}", server.pid)
        finally:
            server.kill()
