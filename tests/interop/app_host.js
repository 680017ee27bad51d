// Runs in the browser: frames a page as a client does, and talks to it through the official bridge.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

window.showApp = async (html, input, result) => {
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.sandbox = "allow-scripts";
  const bridge = new AppBridge(null, { name: "interop", version: "1.0.0" }, { serverTools: {} });
  bridge.oncalltool = (params) => window.callTool(params);
  bridge.oninitialized = async () => {
    await bridge.sendToolInput({ arguments: input });
    await bridge.sendToolResult(result);
  };
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
};
