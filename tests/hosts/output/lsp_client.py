"""Talks to the language server that its arguments start, and counts the frames that it gets."""

import json
import subprocess
import sys

server = subprocess.Popen(
    sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
)


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()


def receive():
    length = int(server.stdout.readline().removeprefix(b"Content-Length: "))
    assert server.stdout.readline() == b"\r\n"
    return json.loads(server.stdout.read(length))


send(id=0, method="initialize", params={"capabilities": {}})
unanswered = {0}
for number in range(1, 5):
    document = {"uri": f"file:///nowhere/{number}.c"}
    source = {"languageId": "c", "version": 1, "text": "int a; int f(void) { return a + b; }"}
    send(method="textDocument/didOpen", params={"textDocument": document | source})
    for request in range(10 * number, 10 * number + 3):
        place = {"textDocument": document, "position": {"line": 0, "character": 4}}
        send(id=request, method="textDocument/hover", params=place)
        unanswered.add(request)
print(len(unanswered), "requests")
while unanswered:
    unanswered.discard(receive().get("id"))
server.kill()
server.wait()
print("all answered")
