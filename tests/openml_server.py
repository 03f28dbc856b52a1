"""OpenML's recorded replies, served on loopback. They name real hosts, which are rewritten as they are served."""

import gzip
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import xmltodict

API = "/api/v1/xml"
NAMESPACE = "http://openml.org/openml"
UNKNOWN = f"""<oml:error xmlns:oml="{NAMESPACE}"><oml:code>111</oml:code>
<oml:message>Unknown dataset</oml:message></oml:error>""".encode()
HANG, DROP = "hang", "drop"


def study(number, tasks):
    """No reply for a suite was recorded, so this one is written from the fields that the client reads."""
    fields = {"id": number, "alias": "made-up", "main_entity_type": "task", "name": "A suite", "description": "Tasks."}
    fields |= {"status": "active", "creation_date": "2020-01-01T00:00:00", "creator": 1}
    return _xml({"study": {**fields, "data": {"data_id": [2, 3]}, "tasks": {"task_id": tasks}}})


def _xml(document):
    def prefixed(value):
        if isinstance(value, dict):
            return {f"oml:{key}": prefixed(inner) for key, inner in value.items()}
        return list(map(prefixed, value)) if isinstance(value, list) else value

    ((root, fields),) = prefixed(document).items()
    return xmltodict.unparse({root: {"@xmlns:oml": NAMESPACE, **fields}}).encode()


def _recordings(folder):
    def read(name):
        content = (folder / name).read_bytes()
        content = gzip.decompress(content) if name.endswith(".gz") else content
        return _xml(json.loads(content)) if ".json" in name else content

    names = {
        f"{API}/data/2": "datasets/2/description.xml",
        f"{API}/data/features/2": "datasets/2/features.xml",
        f"{API}/data/qualities/2": "datasets/2/qualities.xml",
        f"{API}/data/3": "datasets/3/api-v1-jd-3.json.gz",
        f"{API}/data/features/3": "datasets/3/api-v1-jdf-3.json.gz",
        f"{API}/data/qualities/3": "datasets/3/api-v1-jdq-3.json.gz",
        f"{API}/data/61": "datasets/61/description.xml",
        "/data/download/1666876/phpFsFYVN": "datasets/2/dataset.arff",
        "/data/v1/download/3/kr-vs-kp.arff": "datasets/3/data-v1-dl-3.arff.gz",
        "/data/v1/download/61/iris.arff": "datasets/61/data-v1-dl-61.arff.gz",
    }
    for task in (3, 1882):
        names[f"{API}/task/{task}"] = f"tasks/{task}/task.xml"
        names[f"/api_splits/get/{task}/Task_{task}_splits.arff"] = f"tasks/{task}/datasplits.arff"
    return {path: read(name) for path, name in names.items()}


class Server(ThreadingHTTPServer):
    """`replies` maps a path to its body, to (status, body), or to HANG or DROP."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.replies = _recordings(folder) | {f"{API}/study/99": study(99, [3, 1882])}
        self.requests = []
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def on_loopback(self, xml):
        xml = re.sub(rb"<oml:(parquet_url|minio_url)>.*?</oml:\1>", b"", xml)
        return re.sub(rb"(<oml:(?:url|data_splits_url)>)\s*https?://[^/]+", rb"\g<1>" + self.address.encode(), xml)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests.append(path)
        reply = self.server.replies.get(path, (412, UNKNOWN))
        if reply == HANG:
            self.server.stopped.wait()
        if reply in (HANG, DROP):
            return
        status, body = reply if isinstance(reply, tuple) else (200, reply)
        body = gzip.compress(self.server.on_loopback(body) if path.startswith(API) else body, 1)
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
