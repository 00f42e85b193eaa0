"""Launches the `regrade` command with Regrade's own packages ahead of any namesakes."""

import sys
from pathlib import Path


def main() -> None:
    here = Path(__file__).resolve().parent
    packaged = here / "_regrade"
    sys.path.insert(0, str(packaged if packaged.is_dir() else here))
    from cli.main import run

    run()


if __name__ == "__main__":
    main()
