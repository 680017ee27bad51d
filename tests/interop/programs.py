"""Runs the fixture programs, which `cargo test --all-features` has built."""

import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", HERE / "../../target")).resolve() / "debug"
PROBE, SHOWCASE, RELAY, DATABASE = (str(BUILT / name) for name in ("probe", "showcase", "relay", "database"))
TOKEN = "interop-token"
CREDENTIALS = {"SWML_BASIC_AUTH_USER": "user", "SWML_BASIC_AUTH_PASSWORD": "p@ss/word", "SKILLBASE_MCP_TOKEN": TOKEN}


def output(*command: str, given: str = "") -> str:
    """What a command prints. It must succeed."""
    done = subprocess.run(command, input=given, capture_output=True, text=True, timeout=300, cwd=HERE, check=False)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-3000:]
    return done.stdout


@contextmanager
def started(program: str | list[str], *options: str, **variables: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """A server on a free loopback port, and its address."""
    command = [
        *([program] if isinstance(program, str) else program),
        "serve",
        *([] if "PORT" in variables else ["--port", "0"]),
        *options,
    ]
    env = {**os.environ, **CREDENTIALS, **variables}
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            line = next(line for line in server.stderr if line.startswith("Listening on"))
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield server, line.split("//")[1].strip()
        finally:
            server.terminate()
            server.wait(30)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


def wait_until(condition: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_open(port: int) -> bool:
    with socket.socket() as knock:
        return knock.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def listening(port: int, *command: str) -> Iterator[subprocess.Popen[bytes]]:
    """Another maker's server, once it has opened its port."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: is_open(port))
            yield server
        finally:
            server.kill()
