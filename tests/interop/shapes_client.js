// Asks for more than the official TypeScript client can read on stdio, and compiles each pattern that is published.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, mode, PATTERNS] = process.argv.slice(2);
const client = new Client({ name: "interop", version: "1.0.0" }, { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: { PATTERNS } }));

const text = (bytes) => client.callTool({ name: "text", arguments: { bytes } });
const refused = await text(11 << 20);
assert.ok(refused.isError);
assert.match(refused.content[0].text, /The tool ran, but its result was not sent/);
await assert.rejects(client.readResource({ uri: `shapes://text/${11 << 20}` }), /The answer was not sent/);
assert.equal((await text(10_000_000)).content[0].text.length, 10_000_000);

const { tools } = await client.listTools();
const published = tools.flatMap((tool) => tool.inputSchema.properties.text?.pattern ?? []);
published.forEach((pattern) => new RegExp(pattern, "u"));
console.log(JSON.stringify(published));
await client.close();
