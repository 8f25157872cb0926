// A client with LSP's framing, and with "serve" its server.
const { spawn } = require("child_process");
const { createMessageConnection } = require("vscode-jsonrpc/node");
const noisy = require("./noisy_server.js");

function serve() {
  const connection = createMessageConnection(process.stdin, process.stdout);
  connection.onRequest("work", noisy.work);
  connection.listen();
}

async function ask() {
  const [command, ...args] = noisy.command(__filename);
  const server = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  const connection = createMessageConnection(server.stdout, server.stdin);
  connection.onError(noisy.countUnreadable);
  connection.listen();
  await noisy.askThrice(() => connection.sendRequest("work"));
  server.stdin.end();
}

process.argv.includes("serve") ? serve() : ask();
