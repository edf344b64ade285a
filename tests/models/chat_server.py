"""A scriptable OpenAI-compatible server on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from vlmbook.models.chat import PROBE


def completion(content, finish_reason="stop", **fields):
    message = {"role": "assistant", "content": content, **fields}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = request["messages"][-1]["content"]
        if PROBE in str(content):
            self.server.probes.append(request)
            reply = self.server.probe(content)
        else:
            self.server.requests.append(request)
            self.server.keys.append(self.headers["Authorization"])
            reply = self.server.respond(content)
        self.send(reply if isinstance(reply, tuple) else completion(reply))

    def do_GET(self):
        self.send((200, {"data": self.server.listed}))

    def send(self, reply):
        status, body = reply[0], json.dumps(reply[1]).encode()
        with suppress(ConnectionError):  # the client timed out or was killed
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(respond):
    """`respond(content of the last message)` gives the reply's text, or a status and a JSON body.

    The client's probe for a new checkpoint goes to `server.probe` instead, and is kept in `server.probes`.
    """
    with Server(("127.0.0.1", 0), Handler) as server:
        server.respond, server.requests, server.keys = respond, [], []
        server.probe, server.probes, server.listed = lambda content: "Once upon a time.", [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
