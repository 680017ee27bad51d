// The tool `add` on the official TypeScript SDK: `typescript_server.ts PORT` over HTTP, or with no port on stdio.

import { createServer } from "node:http";

import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const definition = {
  description: "Adds.",
  inputSchema: z.object({ a: z.int(), b: z.int() }),
  outputSchema: z.object({ sum: z.int() }),
};

function makeServer(): McpServer {
  const server = new McpServer({ name: "bench", version: "1" });
  server.registerTool("add", definition, async ({ a, b }: { a: number; b: number }) => {
    const result = { sum: a + b };
    return { content: [{ type: "text", text: JSON.stringify(result) }], structuredContent: result };
  });
  return server;
}

const port: string | undefined = process.argv[2];
if (port) {
  createServer(toNodeHandler(createMcpHandler(makeServer))).listen(Number(port), "127.0.0.1");
} else {
  serveStdio(makeServer);
}
