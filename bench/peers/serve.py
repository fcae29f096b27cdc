"""Runs the Python peers for python.cpp, over the socket that is standard input.

Each message is a block of bytes after its size. Requests and their replies:

    list JOB                                          the names of its peers
    prepare NAME ROWS CAPACITY, values, offsets, order    nothing
    run NAME FIRST COUNT                              nothing
    written NAME                                      two tensors
"""

import gc
import socket
import sys
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np
from libraries import PEERS, Sample

connection = socket.socket(fileno=sys.stdin.fileno())
incoming = connection.makefile("rb")


def receive() -> bytes:
    """Empty once the other end has closed."""
    return incoming.read(int.from_bytes(incoming.read(8), sys.byteorder))


def send(block: bytes = b"") -> None:
    connection.sendall(len(block).to_bytes(8, sys.byteorder))
    connection.sendall(block)


class Runner:
    def __init__(self, name: str, rows: int, capacity: int) -> None:
        values, offsets, order = (np.frombuffer(receive(), kind) for kind in (np.int32, np.int64, np.uintp))
        sample = Sample(values, offsets, order.reshape(-1, rows), capacity)
        self.peer = next(peers[name] for peers in PEERS.values() if name in peers)(sample)
        self.batches = sample.batches.tolist()
        self.last: Any = None
        gc.freeze()  # or the collector would charge the peer for walking the input

    def run(self, first: int, count: int) -> None:
        for index in range(first, first + count):
            self.last = None
            self.last = self.peer.step(self.batches[index % len(self.batches)])


def print_versions() -> None:
    found = [f"{name} {version(name)}" for name in ("torch", "transformers", "datasets", "trl", "lightbinpack")]
    for name in ("fbgemm-gpu-cpu", "mlx-data"):
        try:
            found.append(f"{name} {version(name)}")
        except PackageNotFoundError:
            print(f"Skipping {name}: it is not installed.")
            PEERS["pad"].pop(name, None)
    print(f"Peers: {', '.join(found)}. Their inputs differ, and their memory is not counted:", flush=True)
    print(INPUTS, flush=True)


INPUTS = """\
  libtorch          an int64 tensor for each row
  libtorch-jagged   each batch already gathered into one int64 tensor, with its width known
  fbgemm            the same
  lightbinpack      a Python list of lengths; it returns a Python list for each pack
  mlx-data          int64 arrays, and a mask of ones for each row
  transformers      Python lists
  datasets, trl     an int32 Arrow table in memory; datasets-arrow maps with NumPy instead of Python lists"""


def main() -> None:
    print_versions()
    runners: dict[str, Runner] = {}
    while request := receive():
        match request.decode().split():
            case ["list", job]:
                runners.clear()  # a new workload has begun
                send(" ".join(PEERS[job]).encode())
            case ["prepare", name, rows, capacity]:
                runners[name] = Runner(name, int(rows), int(capacity))
                send()
            case ["run", name, first, count]:
                runners[name].run(int(first), int(count))
                send()
            case ["written", name]:
                for tensor in runners[name].peer.shown(runners[name].last):
                    send(tensor.tobytes())
            case _:
                sys.exit(f"Unknown request: {request!r}")
    gc.unfreeze()


if __name__ == "__main__":
    main()
