"""Reads the machine code of the CUDA plug-in, and fails unless the kernels compiled as they were meant to.

    python tools/gpu_code_check.py build/libevinet_cuda.so

It needs cuobjdump and nvdisasm, from the toolkit or from NVIDIA's Python wheels, and no GPU. Spills are refused by the
build, under -DEVINET_CUDA_REFUSE_SPILLS=ON.
"""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

LEAST_MULTIPLY_ADDS = 0.8
INSTRUCTION = re.compile(r"/\*([0-9a-f]{4,})\*/\s+(?:@\S+\s+)?([A-Z0-9]+)([^;]*);")
GLOBAL_WRITES = ("ST", "STG", "RED", "REDG", "ATOM", "ATOMG")


@dataclass(frozen=True)
class Kernel:
    architecture: int
    name: str
    code: list[tuple[int, str, str]]  # Address, operation, and the rest.

    def loops(self) -> Iterator[Counter[str]]:
        """The operations between each backward branch and its target."""
        for end, operation, rest in self.code:
            if operation == "BRA" and (start := int(rest.split()[-1], 16)) < end:
                yield Counter(name for address, name, _ in self.code if start <= address <= end)


def read_kernels(library: str) -> Iterator[Kernel]:
    listing = subprocess.check_output(["cuobjdump", "-sass", library], text=True)
    for function in subprocess.check_output(["c++filt"], input=listing, text=True).split("Function : ")[1:]:
        name = re.sub(r"void |evinet::gpu::|\(anonymous namespace\)::", "", function.partition("\n")[0])
        architecture = int(re.findall(r"EF_CUDA_SM(\d+)", function)[0])
        code = [(int(address, 16), operation, rest) for address, operation, rest in INSTRUCTION.findall(function)]
        yield Kernel(architecture, name.partition("(")[0], code)


def gram_faults(kernel: Kernel) -> Iterator[str]:
    tensor = "TensorProducts" in kernel.name
    if tensor and kernel.architecture < 80:
        return
    product = "DMMA" if tensor else "DFMA" if "PlainProducts<double>" in kernel.name else "FFMA"
    # A batch of rows takes at least this many, and no other loop has as many.
    loops = [loop for loop in kernel.loops() if loop[product] >= (16 if tensor else 512)]
    if not loops:
        yield f"it has no loop of {product}"
        return
    inner = min(loops, key=Counter.total)
    share = inner[product] / inner.total()
    print(f"sm_{kernel.architecture} {kernel.name}: {inner[product]} {product} and {inner['LDS']} LDS", end="")
    print(f" in {inner.total()} instructions" + ("" if tensor else f", {share:.0%}"))
    if not tensor and share < LEAST_MULTIPLY_ADDS:
        yield "too few of its inner loop's instructions are multiply-adds"
    if not inner["LDS"] or any(inner[other] for other in ("LD", "LDG", "LDL", "STL")):
        yield "its inner loop reads other memory than shared"
    if any(loop[write] for loop in loops for write in GLOBAL_WRITES):
        yield "it writes to global memory while it sums"


def main(library: str) -> None:
    kernels = list(read_kernels(library))
    grams = [kernel for kernel in kernels if kernel.name.startswith("gram_kernel")]
    faults = [f"sm_{gram.architecture} {gram.name}: {fault}" for gram in grams for fault in gram_faults(gram)]
    for kernel in kernels:
        in_shared = kernel.name.startswith(("solve_kernel", "assess_kernel")) or "InShared" in kernel.name
        if in_shared and not {"LDS", "STS"} <= {operation for _, operation, _ in kernel.code}:
            faults.append(f"sm_{kernel.architecture} {kernel.name}: it does not address shared memory as such")
    if not grams:
        faults.append(f"{library} has no Gram kernel")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main(sys.argv[1])
