"""Fails unless libevinet exports the functions that its public headers declare, and no others."""

import re
import subprocess
import sys


def output(*command: str, given: str | None = None) -> str:
    return subprocess.check_output(command, input=given, text=True)


def defined(library: str) -> set[str]:
    return set(output("nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", library).splitlines())


def declared() -> set[str]:
    dump = ("-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=evinet")
    headers = '#include "evinet/evinet.hpp"\n#include "evinet/evinet.h"\n'
    tree = output("clang++-14", "-xc++", "-std=c++20", "-fsyntax-only", "-Iinclude", *dump, "-", given=headers)
    return set(output("c++filt", given="\n".join(re.findall(r'"mangledName": "(\w+)"', tree))).splitlines())


def main(build: str) -> None:
    exported = {name for name in defined(f"{build}/libevinet.so") if not name.endswith(" for evinet::InputError")}
    public = declared()
    strong = output("nm", "--dynamic", "--demangle", f"{build}/libevinet_whole.so")
    needed = public & set(re.findall(r"^\w+ T (.*)", strong, re.MULTILINE))
    faults = [f"not exported: {name}" for name in needed - exported]
    faults += [f"not public: {name}" for name in exported - public]
    if faults or not needed:
        sys.exit("\n".join(["src/exports.map does not match include/evinet:", *sorted(faults)]))
    print(f"libevinet exports {len(exported)} functions, all of them public.")


if __name__ == "__main__":
    main(sys.argv[1])
