#!/usr/bin/env python3
"""Measures the recall of the `knowledge` skill on Python's FAQ: `faq_recall.py AGENT HTML_FOLDER`.

AGENT is a program that has the skill, and HTML_FOLDER is that of Debian's package python3.11-doc. Each question is a
query. Its answer, without the question, is a document among the other answers and the pages of the tutorial and the
HOWTOs.
"""

import html
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

QUESTION = re.compile(
    r"<h([23])>((?:(?!</h).)*\?)(?:</a>)?<a class=\"headerlink\".*?</h\1>(.*?)(?=</section>|<section)", re.DOTALL
)


def write_documents(manual: Path, folder: Path) -> list[str]:
    """Gives the questions. The answer to each is in the file of its index."""
    questions: list[str] = []
    for page in sorted((manual / "faq").glob("*.html")):
        for _, question, answer in QUESTION.findall(page.read_text(encoding="utf-8")):
            (folder / f"{len(questions)}.html").write_text(answer, encoding="utf-8")
            questions.append(html.unescape(re.sub(r"<[^>]*>", "", question)))
    for part in ("tutorial", "howto"):
        shutil.copytree(manual / part, folder / part)
    return questions


def search(agent: str, config: Path, questions: list[str]) -> list[list[str]]:
    """The files of the five best passages for each question."""
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    found = []
    with subprocess.Popen(
        [agent, "--config", config, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdin and server.stdout
        for number, question in enumerate(questions):
            params = {"name": "search_knowledge", "arguments": {"query": question}, "_meta": meta}
            print(
                json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}),
                file=server.stdin,
                flush=True,
            )
            text = json.loads(server.stdout.readline())["result"]["content"][0]["text"]
            found.append(re.findall(r"^\[[1-5]\] (\S+\.html)", text, re.MULTILINE))
    return found


def main(agent: str, manual: str) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder, config = Path(temporary, "documents"), Path(temporary, "agent.json")
        folder.mkdir()
        questions = write_documents(Path(manual), folder)
        config.write_text(json.dumps({"skills": [{"name": "knowledge", "config": {"source_dir": str(folder)}}]}))
        found = search(agent, config, questions)
        others = len(list(folder.glob("*/*.html")))
    for count in (1, 5):
        hits = sum(f"{number}.html" in files[:count] for number, files in enumerate(found))
        print(f"among the first {count}: {hits / len(questions):.1%} of {len(questions)} questions, {others} other pages")


if __name__ == "__main__":
    main(*sys.argv[1:])
