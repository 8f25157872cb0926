// What talk_mcp.js and talk_lsp.js share.
const answer = 'é {"a"\n'.repeat(30000); // larger than a pipe
let unreadable = 0;

exports.work = () => {
  if (process.argv.includes("lines")) {
    console.log("Opening store...");
  } else {
    console.log(JSON.stringify({ level: 30, msg: "store open" }));
    console.log({ first: "x".repeat(50), second: "y".repeat(50) });
    process.stdout.write("Opening store... ");
  }
  return answer;
};

// The server's stdout is filtered only if quiet starts it, as a client's configuration would.
exports.command = (script) => [
  ...[process.env.QUIET, "run", "-p", process.env.PRESET, "--"],
  ...[process.execPath, script, "serve", ...process.argv.slice(2)],
];

exports.countUnreadable = () => unreadable++;

exports.askThrice = async (ask) => {
  let answers = 0;
  for (let i = 0; i < 3; i++) {
    answers += (await ask()) === answer;
  }
  console.log(`answers: ${answers}, unreadable: ${unreadable}`);
};
