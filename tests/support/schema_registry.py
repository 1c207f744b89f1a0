"""A mock of the few calls that Unshill makes to Confluent's schema registry, and a writer of its format."""

import io
import json
import struct
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import fastavro


class MockRegistry:
    """Set `failure` to a status and a body for an outage, and `login` to the header that must be sent."""

    def __init__(self, tls=None):
        self.pages, self.requests = {"/schemas/types": ["AVRO", "JSON"]}, []
        self.failure = self.login = None
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, body = registry._answer(self.path.partition("?")[0], self.headers["Authorization"])
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def register(self, schema, *, subject=None, **fields):
        """Return the five bytes that start a value of this schema."""
        number, page = len(self.pages), {"schema": json.dumps(schema), **fields}
        self.pages[f"/schemas/ids/{number}"] = page
        if subject:
            self.pages[f"/subjects/{subject}/versions/1"] = page
        return struct.pack(">bI", 0, number)

    def register_guid(self, schema):
        """Return the value of the header that names this schema."""
        guid = uuid.uuid4()
        self.pages[f"/schemas/guids/{guid}"] = {"schema": json.dumps(schema)}
        return b"\1" + guid.bytes

    def _answer(self, path, login):
        self.requests.append(path)
        if self.failure:
            return self.failure
        if login != self.login:
            return 401, {"error_code": 401, "message": "Unauthorized"}
        if path not in self.pages:
            return 404, {
                "error_code": 40403 if path.startswith("/schemas") else 40401,
                "message": "not found",
            }
        return 200, self.pages[path]


def avro(schema, event):
    stream = io.BytesIO()
    fastavro.schemaless_writer(stream, schema, event)
    return stream.getvalue()


def record_schema(name, **types):
    return {"type": "record", "name": name, "fields": [{"name": n, "type": t} for n, t in types.items()]}
