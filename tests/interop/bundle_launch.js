// Prints how the official library would start an unpacked bundle, for a user who has filled in the given settings.
import { readFileSync } from "node:fs";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";

const [extensionPath, given] = process.argv.slice(2);
const manifest = JSON.parse(readFileSync(`${extensionPath}/manifest.json`, "utf8"));
const options = { manifest, extensionPath, systemDirs: {}, userConfig: JSON.parse(given), pathSeparator: "/" };
console.log(JSON.stringify(await getMcpConfigForManifest(options)));
