"""An S3 server on loopback: SeaweedFS, which scripts/prepare installs from conda-forge."""

import shutil
import socket
import subprocess
import time
from contextlib import suppress

import lancedb
from pyarrow.fs import FileSelector, S3FileSystem

from tests.support.sandbox import ROOT, eventually

WEED = shutil.which("weed", path=str(ROOT / ".tools/seaweedfs/bin")) or shutil.which("weed")


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Storage:
    def __init__(self, folder):
        folder.mkdir()
        self._folder = folder
        self._ports = {
            f"{part}.port{kind}": _free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        self.url = f"http://127.0.0.1:{self._ports['s3.port']}"
        self.environment = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.environment |= {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}

    def start(self):
        usage = subprocess.run([WEED, "server", "-h"], capture_output=True, text=True).stderr
        optional = [
            flag
            for flag in (
                "-master.telemetry=false",
                "-s3.port.iceberg=0",
                "-s3.port.lance=0",
                "-volume.preStopSeconds=0",
            )
            if flag.partition("=")[0] in usage
        ]
        options = [
            "-s3",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            f"-dir={self._folder}",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=40",
            *optional,
        ]
        command = [WEED, "server", *options, *(f"-{name}={port}" for name, port in self._ports.items())]
        env = {"HOME": str(self._folder), **{k: v for k, v in self.environment.items() if "KEY" in k}}
        self._process = subprocess.Popen(
            command, cwd=self._folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        eventually(self._takes_writes, 120)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def put(self, path, data):
        files = self._files()
        files.create_dir("team")
        with files.open_output_stream(f"team/{path}") as stream:
            stream.write(data)

    def everything(self, prefix):
        """The bytes of every object."""
        files = self._files()
        found = files.get_file_info(FileSelector(f"team/{prefix}", recursive=True))
        return b"".join(files.open_input_stream(info.path).read() for info in found if info.is_file)

    def _files(self):
        options = {"access_key": "dummy", "secret_key": "dummy", "region": "us-east-1", "request_timeout": 5}
        return S3FileSystem(endpoint_override=self.url, allow_bucket_creation=True, **options)

    def _takes_writes(self):
        with suppress(OSError, RuntimeError):
            socket.create_connection(("127.0.0.1", self._ports["s3.port"])).close()
            self.put("ready", b"x" * 5000)
            options = {
                "endpoint": self.url,
                "allow_http": "true",
                "region": "us-east-1",
                "access_key_id": "dummy",
                "secret_access_key": "dummy",
            }
            lancedb.connect(f"s3://team/ready-{time.time_ns()}", storage_options=options).create_table(
                "ready", [{"n": 1}]
            )
            return True
        return False
