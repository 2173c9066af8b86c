"""Inside fresh namespaces: curate a folder on a Ray cluster of two workers, and kill one while it works."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
subprocess.run(["ray", "get-auth-token", "--generate"], check=True, capture_output=True)
quiet = ["--include-dashboard=false", "--disable-usage-stats", "--object-store-memory=200000000"]
subprocess.run(["ray", "start", "--head", "--num-cpus=2", "--node-ip-address=127.0.0.1", *quiet], check=True)
curating = subprocess.Popen(
    ["byheart", "-v", "curate", "--file", sys.argv[1], "--engine", "ray"], env=os.environ | {"RAY_ADDRESS": "auto"}
)
killed = False
while not killed and curating.poll() is None:
    for path in Path("/proc").glob("[0-9]*/cmdline"):  # Only this namespace's processes, all started from here.
        with suppress(OSError):
            if not killed and path.read_bytes().startswith(b"ray::read_whole"):
                os.kill(int(path.parent.name), signal.SIGKILL)
                killed = True
                print("killed a worker")
status = curating.wait()
shutil.rmtree(os.environ["RAY_TMPDIR"], ignore_errors=True)
sys.exit(status)
