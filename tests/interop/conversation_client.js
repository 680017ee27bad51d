// Holds conversations under 2026-07-28 with the official TypeScript client, over both transports.
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/** @type {string[]} */
const [url, token, command, ...args] = process.argv.slice(2);
const transports = [
  new StdioClientTransport({ command, args: [...args, "mcp"] }),
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }),
];
for (const transport of transports) {
  const client = new Client({ name: "interop", version: "1.0.0" }, { versionNegotiation: { mode: "auto" } });
  await client.connect(transport);
  await client.listTools();
  /** @type {(skill: string, tool: string, given: object, conversation?: string) => Promise<string>} */
  const call = async (skill, tool, given, conversation) => {
    const forwarded = { skill_name: skill, script_name: tool, args: JSON.stringify(given) };
    const [name, own] = args.includes("--progressive") ? ["run_skill_script", forwarded] : [tool, given];
    return JSON.stringify(await client.callTool({ name, arguments: { ...own, conversation } }));
  };
  const [, handle] = (await call("front_office", "bump", {})).match(/conversation: (\w+)/);
  assert.match(await call("info_gatherer", "start_questions", {}, handle), /Your name/);
  assert.match(await call("info_gatherer", "submit_answer", { answer: "Ada" }, handle), /Your town/);
  assert.match(await call("info_gatherer", "start_questions", {}), /Your name/);
  await call("keypad", "unlock", { pin: "4711" }, handle);
  assert.doesNotMatch(await call("front_office", "audit", {}, handle), /"isError":true/);
  assert.match(await call("front_office", "audit", {}), /"isError":true/);
  console.log(client.getNegotiatedProtocolVersion());
  await client.close();
}
