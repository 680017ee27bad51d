"""How long a program takes to build, beside one on rmcp."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from measuring import HERE, ratios


def program(name: str, tools: int, edit: int) -> str:
    """A program whose tools each take three fields."""
    if name == "skillbase":
        tool = (
            '/// Adds.\n#[tool] fn t{0}(&self, a: u32, b: String, c: bool) -> String {{ format!("{{a}}{{b}}{{c}}{1}") }}\n'
        )
        opening = 'use skillbase::prelude::*;\n/// Adds.\n#[skill(name = "s", undocumented_params)]\n'
    else:
        tool = (
            '#[rmcp::tool(description = "Adds.")] fn t{0}(&self, Parameters(A{0} {{ a, b, c }}): Parameters<A{0}>) -> String'
        )
        tool += ' {{ format!("{{a}}{{b}}{{c}}{1}") }}\n'
        derive = "#[derive(serde::Deserialize, schemars::JsonSchema)] struct A{} {{ a: u32, b: String, c: bool }}\n"
        opening = "".join(derive.format(n) for n in range(tools)) + "use rmcp::handler::server::wrapper::Parameters;\n"
        opening += "#[rmcp::tool_handler] impl rmcp::ServerHandler for S {}\n#[rmcp::tool_router]\n"
    body = "".join(tool.format(n, edit if n == 0 else 0) for n in range(tools))
    return f"#![allow(dead_code)]\nstruct S;\n{opening}impl S {{\n{body}}}\nfn main() {{}}\n"


class Project:
    """A program that depends on one contestant."""

    def __init__(self, folder: Path, dependencies: str) -> None:
        self.folder, self.edits = folder, 0
        (folder / "src").mkdir(parents=True)
        (folder / "src/main.rs").touch()
        # Cargo builds a dependency incrementally, which is slower, only if it comes by path.
        profile = '[profile.dev.package."*"]\nincremental = false'
        (folder / "Cargo.toml").write_text(
            f'[package]\nname = "p"\nedition = "2024"\n{profile}\n[dependencies]\n{dependencies}'
        )

    def cargo(self, *arguments: str) -> str:
        own_target = {**os.environ, "CARGO_TARGET_DIR": "target"}
        return subprocess.check_output(["cargo", *arguments, "--quiet"], cwd=self.folder, env=own_target, text=True)

    def crates(self) -> int:
        lines = self.cargo("tree", "-e", "normal", "--prefix", "none").splitlines()
        return len({tuple(line.split()[:2]) for line in lines if not line.startswith(("p ", "skillbase"))})

    def seconds(self, command: str, tools: int) -> float:
        self.edits += 1
        (self.folder / "src/main.rs").write_text(program(self.folder.name, tools, self.edits))
        started = time.perf_counter()
        self.cargo(command)
        return time.perf_counter() - started

    def clean_build(self) -> float:
        self.cargo("clean")
        return self.seconds("build", 1)

    def check(self) -> float:
        return self.seconds("check", 100)


def builds() -> None:
    rmcp = 'rmcp = { version = "3.16", default-features = false, features = ["server", "macros", "transport-io"] }\n'
    with tempfile.TemporaryDirectory() as folder:
        ours = Project(Path(folder, "skillbase"), f'skillbase = {{ path = "{HERE.parent / "skillbase"}" }}')
        theirs = Project(Path(folder, "rmcp"), rmcp + 'serde = { version = "1", features = ["derive"] }\nschemars = "1"')
        print(f"crates: {ours.crates()}, against {theirs.crates()} for rmcp")
        [clean] = ratios(ours.clean_build, theirs.clean_build, count=3)
        [check] = ratios(ours.check, theirs.check)
    print(f"a clean build: {clean:.2f}x rmcp's time; a check of 100 tools: {check:.2f}x")
