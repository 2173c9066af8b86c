"""50 clients reading and writing over HTTP for a minute, with hooks beside them: python -m benchmarks.load."""

from benchmarks.measuring import scratch
from tests.support.load import run_load

if __name__ == "__main__":
    with scratch() as box:
        print(run_load(box))
