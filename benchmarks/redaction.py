"""Redaction on generated secrets of 30 kinds, and on text that must be spared: python -m benchmarks.redaction."""

from statistics import mean

from tests.support.secrets import measure

if __name__ == "__main__":
    found, spared = measure()
    print(
        f"found {mean(found.values()):.1%} of {len(found)} kinds, the worst {min(found.values()):.1%}; "
        f"spared {spared:.1%}"
    )
