"""Stand between a tool and a model, to count the tool's calls and to save each reply as it comes."""

import hashlib
import json
import threading
import urllib.error
import urllib.request
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from items import Row, read_rows, write_rows

JSON = {"Content-Type": "application/json"}


class Replies:
    """A model's replies. A request that an earlier run made is answered from the file."""

    def __init__(self, url: str, path: Path) -> None:
        """Read the replies that are saved."""
        path.touch()
        self.url = url
        self.path = path
        self.saved = {row["key"]: row["reply"] for row in read_rows(path)}
        self.asked: Counter[str] = Counter()
        self.lock = threading.Lock()

    def ask(self, request: Row) -> Row:
        """Return the reply to a request of OpenAI's chat API."""
        body = json.dumps(request, sort_keys=True).encode()
        key = hashlib.sha256(body).hexdigest()
        with self.lock:
            self.asked[key] += 1
            if request.get("temperature") != 0:  # Each sample is a reply of its own.
                key += f"#{self.asked[key]}"
            if key not in self.saved:
                call = urllib.request.Request(f"{self.url}/chat/completions", body, JSON)
                with urllib.request.urlopen(call) as response:
                    self.saved[key] = json.load(response)
                write_rows(self.path, [{"key": key, "reply": self.saved[key]}], "a")
            reply: Row = self.saved[key]
            return reply

    def take_count(self) -> int:
        """Return the number of calls since this was last asked, whether their replies were saved or new."""
        count = self.asked.total()
        self.asked.clear()
        return count

    def serve(self) -> str:
        """Answer on a local port for as long as this program runs, and return the address."""
        ask = self.ask

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                try:
                    status, body = 200, json.dumps(ask(request)).encode()
                except urllib.error.HTTPError as error:
                    status, body = error.code, error.read()
                self.send_response(status)
                self.send_header("Content-Type", JSON["Content-Type"])
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}/v1"
