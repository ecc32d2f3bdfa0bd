"""A real S3 store, SeaweedFS, on loopback or on a test host. It has one bucket, `mill`."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tests.backends import processes

KEY, SECRET = "miller", "a-secret-of-the-test"
_CLIENT = """
import json, os, sys, time
from pyarrow import fs
s3 = fs.S3FileSystem(
    endpoint_override=os.environ["AWS_ENDPOINT_URL"], region="us-east-1", allow_bucket_creation=True
)
disk = fs.LocalFileSystem()
"""
_OPEN = """
for _ in range(300):
    try:
        s3.create_dir("mill")
        s3.open_output_stream("mill/.ready").close()
        s3.delete_file("mill/.ready")
        break
    except OSError:
        time.sleep(0.2)
else:
    sys.exit("The store did not start.")
"""
_PUT = """
for folder, _, names in os.walk(sys.argv[1]):
    for path in (os.path.join(folder, name) for name in names):
        key = f"mill/{sys.argv[2]}/{os.path.relpath(path, sys.argv[1])}"
        with open(path, "rb") as file, s3.open_output_stream(key, compression=None) as object:
            object.write(file.read())
"""
_GET = """
found = s3.get_file_info(fs.FileSelector(f"mill/{sys.argv[1]}", True, True))
for entry in (entry for entry in found if entry.is_file):
    path = os.path.join(sys.argv[2], os.path.relpath(entry.path, f"mill/{sys.argv[1]}"))
    os.makedirs(os.path.dirname(path), exist_ok=True)
    fs.copy_files(entry.path, path, source_filesystem=s3, destination_filesystem=disk)
"""


@dataclass(frozen=True)
class Store:
    endpoint: str
    launcher: tuple = ()

    @property
    def variables(self):
        """The environment in which a program uses this store, and asks no other host anything."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL_S3": self.endpoint,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def put(self, folder, prefix):
        """Copy a folder's files to s3://mill/PREFIX/."""
        self.run(_PUT, folder, prefix)

    def get(self, prefix, folder):
        """Copy every object under s3://mill/PREFIX/ to a folder, and give that."""
        folder.mkdir()
        self.run(_GET, prefix, folder)
        return folder

    def run(self, program, *arguments):
        command = [*self.launcher, *processes.PYTHON, "-c", _CLIENT + program, *arguments]
        subprocess.run(command, env=processes.environment(**self.variables), check=True)


@contextmanager
def seaweed(folder, launcher=(), host="127.0.0.1"):
    identity = {
        "name": KEY,
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "List", "Tagging", "Write"],
    }
    (config := folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    servers = ("master", "volume", "filer", "s3")
    names = [f"{server}.{port}" for server in servers for port in ("port", "port.grpc")]
    flags = dict(zip(names, _free_ports(len(names)), strict=True)) | {
        "dir": folder,
        "ip": host,
        "ip.bind": host,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 32,
        "s3": "true",
        "s3.config": config,
        "s3.port.iceberg": 0,
    }
    command = (*launcher, "weed", "server", *(f"-{name}={value}" for name, value in flags.items()))
    store = Store(f"http://{host}:{flags['s3.port']}", launcher)
    with processes.running(*command, cwd=folder):
        store.run(_OPEN)
        yield store


def _free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]
