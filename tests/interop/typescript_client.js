// Lists and calls the probe's tools with the official TypeScript client, over both transports.
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [probe, url, token, mode] = process.argv.slice(2);
const transports = [
  new StdioClientTransport({ command: probe, args: ["mcp"] }),
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }),
];
for (const transport of transports) {
  const client = new Client({ name: "interop", version: "1.0.0" }, { versionNegotiation: { mode } });
  await client.connect(transport);
  assert.equal((await client.listTools()).tools.length, 8);
  const converted = await client.callTool({ name: "convert", arguments: { value: "1.5", unit: "Kelvin" } });
  assert.deepEqual(converted.structuredContent, { value: 1.5, unit: "kelvin" });
  assert.equal((await client.callTool({ name: "explode" })).isError, true);
  console.log(client.getNegotiatedProtocolVersion());
  await client.close();
}
