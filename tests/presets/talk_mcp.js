// An MCP client, and with "serve" its server. With "lines" the server's noise is whole lines of text.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
const noisy = require("./noisy_server.js");

function serve() {
  const server = new McpServer({ name: "noisy", version: "1" });
  server.registerTool("work", {}, async () => ({ content: [{ type: "text", text: noisy.work() }] }));
  server.connect(new StdioServerTransport());
}

async function ask() {
  const client = new Client({ name: "trial", version: "1" });
  const [command, ...args] = noisy.command(__filename);
  client.onerror = noisy.countUnreadable;
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  await noisy.askThrice(async () => (await client.callTool({ name: "work" })).content[0].text);
  await client.close();
}

process.argv.includes("serve") ? serve() : ask();
