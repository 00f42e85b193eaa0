"""Starts the review app, as `regrade serve` does. A Hugging Face Space runs this file."""

import sys

from cli.main import run

if __name__ == "__main__":
    sys.argv.insert(1, "serve")
    run()
