// Shows the page of the example `sales` in Chromium, and clicks in it.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { RESOURCE_MIME_TYPE, getToolUiResourceUri, isToolVisibilityAppOnly } from "@modelcontextprotocol/ext-apps/app-bridge";
import { build } from "esbuild";
import puppeteer from "puppeteer-core";

const [command, mode, chromium, home] = process.argv.slice(2);
const capabilities = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } } };
const client = new Client({ name: "interop", version: "1.0.0" }, { capabilities, versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command, args: ["mcp"] }));
const { tools } = await client.listTools();
assert.deepEqual(tools.filter(isToolVisibilityAppOnly).map((tool) => tool.name), ["by_quarter"]);
const uri = getToolUiResourceUri(tools.find((tool) => tool.name === "show_sales"));
const [content] = (await client.readResource({ uri })).contents;
assert.equal(content.mimeType, RESOURCE_MIME_TYPE);
const input = { title: `</script><img src=x onerror="document.title = 'ran'"> & <b>more</b>` };
const result = await client.callTool({ name: "show_sales", arguments: input });

// The page needs no network, so the browser gets none.
const args = ["--no-sandbox", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"];
const browser = await puppeteer.launch({ executablePath: chromium, args, pipe: true, env: { HOME: home } });
try {
  const host = await browser.newPage();
  const calls = [];
  await host.exposeFunction("callTool", (params) => (calls.push(params), client.callTool(params)));
  const bundle = await build({ entryPoints: ["app_host.js"], bundle: true, write: false });
  await host.addScriptTag({ content: bundle.outputFiles[0].text });
  await host.evaluate((...given) => window.showApp(...given), content.text, input, result);

  const page = await host.waitForFrame((frame) => frame.url() === "about:srcdoc");
  const texts = (selector) => page.$$eval(selector, (all) => all.map((one) => one.textContent));
  await page.waitForSelector("button");
  assert.deepEqual(await texts("h1, img, b"), [input.title]);
  assert.deepEqual(await texts("button"), ["Harbour: 2100", "Station: 3390", "Old town: 1830"]);

  await page.locator("button:nth-child(2)").click();
  await page.waitForSelector("button:disabled");
  assert.deepEqual(calls, [{ name: "by_quarter", arguments: { shop: "Station" } }]);
  assert.deepEqual(await texts("h1, button"), ["Station", "Q1: 880", "Q2: 860", "Q3: 740", "Q4: 910"]);
} finally {
  await browser.close();
}
console.log(client.getNegotiatedProtocolVersion());
await client.close();
