"""Fails if a JUnit report of ctest or pytest shows a test that was skipped though it could have run."""

import os
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

#: Tests that need a GPU, or a library that only the benchmarks use.
MAY_SKIP = re.compile(
    r"cuda_device|test_a_peer_ends_where_the_reference_does\[jax.*|test_ceres_takes_the_same_first_step"
    r"|test_jax_follows_the_same_chain.*"
)


def main(report: str) -> None:
    if not Path(os.environ.get("EVINET_SHARED", "../shared")).is_dir():
        print("There are no shared data, so skipped tests are not checked.")
        return
    cases = ElementTree.parse(report).iter("testcase")
    skipped = [case.attrib["name"] for case in cases if case.find("skipped") is not None]
    if unexpected := [name for name in skipped if not MAY_SKIP.fullmatch(name)]:
        sys.exit("These tests were skipped, and should have run:\n  " + "\n  ".join(unexpected))


if __name__ == "__main__":
    main(sys.argv[1])
