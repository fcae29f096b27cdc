"""Usage: layers.py INCLUDE_DIR   Check who includes what."""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder includes only itself and the folders to its left.
LAYERS = ["core", "kernel", "schema", "source", "table", "sequence", "collate", "way_back", "batching", "interop"]
# Collating works on any source, so it must not come to need these two.
ALSO_FORBIDDEN = {"collate": {"table", "sequence"}, "way_back": {"table", "sequence"}}
# The same holds for the rooms of collate, and the engine knows no particular output.
ROOMS = ["layout", "forms", "values", "outputs", "wrappers", "loop", "destinations"]
OUTPUT_ROOMS = {"values", "outputs", "wrappers"}
UMBRELLA = "unjag/unjag.hpp"
NOT_FROM_UMBRELLA = re.compile(r"unjag/interop/.*|xtensor.*|iostream|thread|mutex|format|expected")
NOT_FROM_COLLATE = re.compile(r"unjag/sequence/.*|unjag/table/(map|concat)\.hpp|functional|memory")

# It compiles in a tenth of a program's time only while it reaches nothing else.
LIGHT_HEADER = "unjag/interop/descriptor.hpp"
LIGHT = re.compile(
    r"unjag/core/.*|unjag/(interop/dtype|schema/name)\.hpp|c(stddef|stdint|stdlib)"
    r"|array|bit|concepts|exception|limits|optional|span|string_view|type_traits|utility"
)

Graph = dict[str, list[str]]


def read_includes(root: Path) -> Graph:
    """Map each header to what it includes, with relative names resolved."""
    graph: Graph = {}
    for path in sorted(root.rglob("*.hpp")):
        header = path.relative_to(root).as_posix()
        graph[header] = []
        for quote, name in re.findall(r'^\s*#\s*include\s*([<"])(.+?)[>"]', path.read_text("utf-8"), re.MULTILINE):
            relative = quote == '"' and (path.parent / name).exists()
            graph[header].append(posixpath.normpath(f"{posixpath.dirname(header)}/{name}") if relative else name)
    return graph


def layer(header: str) -> str | None:
    """Return the header's folder, or None for the entry points directly under unjag/."""
    parts = header.split("/")
    return parts[1] if len(parts) > 2 else None


def layer_faults(graph: Graph) -> Iterator[str]:
    for header, includes in graph.items():
        own = layer(header)
        if own is None:
            continue
        if own not in LAYERS:
            yield f"{header}: {own} is not a layer"
            continue
        allowed = set(LAYERS[: LAYERS.index(own) + 1]) - ALSO_FORBIDDEN.get(own, set())
        for name in includes:
            if name.startswith("unjag/") and layer(name) not in allowed:
                yield f"{header}: {own} must not include {name}"


def room(header: str) -> str | None:
    """Return the header's folder within collate, if it has one."""
    parts = header.split("/")
    return parts[2] if layer(header) == "collate" and len(parts) > 3 else None


def room_faults(graph: Graph) -> Iterator[str]:
    for header, includes in graph.items():
        own = room(header)
        if own is None:
            continue
        if own not in ROOMS:
            yield f"{header}: {own} is not a room of collate"
            continue
        allowed = set(ROOMS[: ROOMS.index(own) + 1]) - (set() if own in OUTPUT_ROOMS else OUTPUT_ROOMS)
        for name in includes:
            if layer(name) == "collate" and room(name) not in allowed:
                yield f"{header}: {own} must not include {name}"


def xsimd_faults(graph: Graph) -> Iterator[str]:
    for header, includes in graph.items():
        if layer(header) != "kernel" and any(name.startswith("xsimd/") for name in includes):
            yield f"{header}: only kernel may include xsimd"


def umbrella_faults(graph: Graph) -> Iterator[str]:
    reached = [UMBRELLA]
    for header in reached:
        for name in graph[header]:
            if NOT_FROM_UMBRELLA.fullmatch(name):
                yield f"{header}: {UMBRELLA} must not reach {name}"
            elif name in graph and name not in reached:
                reached.append(name)


def entry_faults(graph: Graph) -> Iterator[str]:
    """A layer's entry header reaches no later layer, and collating none of what only prepares rows."""
    for own in LAYERS[2:-1]:
        reached = [f"unjag/{own}.hpp"]
        for header in reached:
            for name in graph[header]:
                if layer(name) in LAYERS[LAYERS.index(own) + 1 :] and name in graph:
                    yield f"{header}: unjag/{own}.hpp must not reach {name}"
                elif own == "collate" and NOT_FROM_COLLATE.fullmatch(name):
                    yield f"{header}: unjag/collate.hpp must not reach {name}"
                elif name in graph and name not in reached:
                    reached.append(name)


def light_faults(graph: Graph) -> Iterator[str]:
    reached = [LIGHT_HEADER]
    for header in reached:
        for name in graph[header]:
            if not LIGHT.fullmatch(name):
                yield f"{header}: {LIGHT_HEADER} must not reach {name}"
            elif name in graph and name not in reached:
                reached.append(name)


def main() -> int:
    graph = read_includes(Path(sys.argv[1]))
    results = [
        list(rule(graph))
        for rule in (layer_faults, room_faults, xsimd_faults, umbrella_faults, entry_faults, light_faults)
    ]
    for faults in filter(None, results):
        print(*faults, sep="\n")
    failed = sum(map(bool, results))
    print(f"{len(results) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
