#!/usr/bin/env python3
"""Runs the benchmarks: `run.py [peers] [mcp] [swaig] [calls] [hosts] [search] [knowledge] [chat] [tasks] [rig] [builds]`.

With no name, it runs all. The first three need wrk, `peers` needs Node 22.18 or later, and `hosts` needs redis-server.
"""

import subprocess
import sys

from builds import builds
from measuring import TARGET, cargo, listening
from servers import mcp, peers, swaig


def hosts() -> None:
    with listening("redis-server", "--bind", "127.0.0.1", "--save", "", "--port") as redis:
        cargo("build", "--features", "servers", "--bin", "hosts")
        subprocess.run([TARGET / "release/hosts", redis.url.replace("http", "redis")], check=True)


def calls() -> None:
    cargo("run", "--bin", "calls")
    cargo("run", "--bin", "memory")


def search() -> None:
    cargo("run", "--bin", "search")


def knowledge() -> None:
    cargo("run", "--features", "knowledge", "--bin", "knowledge")


def chat() -> None:
    cargo("run", "--features", "chat", "--bin", "chat")


def tasks() -> None:
    cargo("run", "--features", "tasks", "--bin", "tasks")


def rig() -> None:
    cargo("run", "--features", "rig", "--bin", "rig")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, mcp, swaig, calls, hosts, search, knowledge, chat, tasks, rig, builds)}
    for name in sys.argv[1:] or parts:
        parts[name]()
