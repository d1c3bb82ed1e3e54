"""The evinet command: hands the process over to the program that the wheel carries."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "bin", "evinet")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
