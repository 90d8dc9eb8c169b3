"""The team that $APP names, as a function, a command or a service. Its reply is words alone.

Usage: deployed.py [HOST:PORT]
"""

import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import team
from opentelemetry import propagate, trace

if url := os.environ.get("OWN_TRACES_URL"):
    team.export_to(url)
elif __name__ == "__main__":
    team.export_to(None)
run = team.instrument(os.environ["APP"])


def answer(question):
    return run()


def answer_within(carrier):
    with trace.get_tracer("shop").start_as_current_span("request", propagate.extract(carrier)):
        return run()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        text = answer_within(self.headers)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(text.encode())


if __name__ == "__main__" and len(sys.argv) == 1:
    print(answer_within({"traceparent": os.environ["TRACEPARENT"]}))
elif __name__ == "__main__":
    host, port = sys.argv[1].split(":")
    HTTPServer((host, int(port)), Handler).serve_forever()
