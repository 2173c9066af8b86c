"""How well the local judge keeps, and how well prompts recall: python -m benchmarks.curation [--noise 1000]."""

import argparse

from curator.config import Config, EmbeddingsConfig
from tests.support.scenarios import measure

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=int, default=0, help="other memories in the store when prompts are tried")
    parser.add_argument("--no-model", action="store_true")
    options = parser.parse_args()
    config = Config(embeddings=EmbeddingsConfig(provider="none" if options.no_model else "local"))
    print(", ".join(f"{name} {a}/{b} ({a / b:.0%})" for name, (a, b) in measure(options.noise, config).items()))
