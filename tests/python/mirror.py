"""A stand-in on loopback for the host of the examples."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, target):
        name = self.path.lstrip("/")
        self.server.requested.append(name)
        target.write(self.server.faults.get(name, bytes)(source.read()))

    def log_message(self, *_):
        pass


@contextmanager
def mirror_of(folder, cache, monkeypatch):
    """Serves the folder, and points Parcella to it. `faults[name]` alters the bytes of a file."""
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.requested, server.faults = [], {}
        monkeypatch.setenv("PARCELLA_EXAMPLE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("PARCELLA_CACHE", str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
