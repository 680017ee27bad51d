"""Runs the fixture programs, which `cargo test --all-features` has built."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", HERE / "../../target")).resolve() / "debug"
PROBE, SHOWCASE, RELAY = (str(BUILT / name) for name in ("probe", "showcase", "relay"))
TOKEN = "interop-token"
CREDENTIALS = {"SWML_BASIC_AUTH_USER": "user", "SWML_BASIC_AUTH_PASSWORD": "p@ss/word", "SKILLBASE_MCP_TOKEN": TOKEN}


def output(*command: str, given: str = "") -> str:
    """What a command prints. It must succeed."""
    done = subprocess.run(command, input=given, capture_output=True, text=True, timeout=300, cwd=HERE, check=False)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-3000:]
    return done.stdout


@contextmanager
def started(program: str, *options: str, **variables: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """A server on a free loopback port, and its address."""
    command = [program, "serve", "--port", "0", *options]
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
