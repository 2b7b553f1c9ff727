"""Servers on loopback: git's smart HTTP, static files, and ones that misbehave."""

import base64
import os
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        server = self.server
        secret = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        server.authorizations.append(self.headers.get("Authorization"))
        if server.redirect:
            self.send_response(302)
            self.send_header("Location", server.redirect + self.path)
            self.end_headers()
        elif server.mode == "stall":
            server.closing.wait(30)
        elif server.token and server.token.encode() not in secret.split(b":"):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="test"')
            self.end_headers()
        elif "/info/refs" in self.path or self.command == "POST":
            self.git_backend()
        else:
            super().do_GET()

    do_POST = do_GET

    def copyfile(self, source, output):
        self.send_body(source.read(), may_cut=True)

    def send_body(self, body, may_cut):
        self.wfile.write(body[: len(body) // 2] if may_cut and self.server.mode == "cut" else body)

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def git_backend(self):
        body = self.read_body()
        self.server.received += len(body)
        path, _, query = self.path.partition("?")
        variables = {
            **os.environ,
            "GIT_PROJECT_ROOT": self.directory,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "test",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(body)),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=variables, capture_output=True
        )
        head, _, reply = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send_response(int(headers.pop("Status", "200")[:3]))
        for name, value in {**headers, "Content-Length": len(reply)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.send_body(reply, may_cut=b"PACK" in reply)


@contextmanager
def serving(folder):
    """Set `token` to require it, and `mode` to "stall" or "cut"; `received` counts request bytes."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(folder)))
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.folder, server.token, server.mode, server.received = folder, None, None, 0
    server.redirect, server.authorizations = None, []
    server.closing = threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.closing.set()
        server.shutdown()
        server.server_close()


def host_repository(server, name="travel.git", *options):
    """The URL of a new, empty repository on the server."""
    subprocess.run(
        ["git", "init", "-q", "--bare", "-b", "main", *options, server.folder / name], check=True
    )
    return f"{server.url}/{name}"
