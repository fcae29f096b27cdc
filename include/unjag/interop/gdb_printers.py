"""Print batches, tables and tensors in gdb as their values: `source .../unjag/interop/gdb_printers.py`.

It reads types and memory and never calls into the program, so it works on a core file. The text is that of print.hpp.
"""

import math
import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import gdb

Shape = list[int]

# Types


def plain(of: gdb.Type) -> gdb.Type:
    of = of.strip_typedefs()
    return plain(of.target()) if of.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF) else of.unqualified()


def template_of(of: gdb.Type) -> str:
    """Return the name of one of the library's templates, or nothing for another type."""
    found = re.match(r"unjag::(?:\w+::)*(\w+)<", str(of))
    return found[1] if found else ""


def arguments(name: str) -> list[str]:
    """Split a type's template arguments as text, since gdb can't see into a parameter pack."""
    found, depth = [""], 0
    for piece in re.findall(r'"(?:\\.|[^"\\])*"|.', name[name.index("<") + 1 : name.rindex(">")]):
        depth += (piece in ("<", "(", "{")) - (piece in (">", ")", "}"))
        if piece == "," and depth == 0:
            found.append("")
        else:
            found[-1] += piece
    return [one.strip() for one in found]


def number_in(text: str) -> int:
    return int(re.findall(r"\d+", text)[-1])


def name_in(text: str) -> str:
    """Return the first field name in a type's name. Clang may spell it as numbers."""
    found = re.search(r'name<\w+>\{+(?:"((?:\\.|[^"\\])*)"|([-\d, ]+))', text)
    if not found:
        return "?"
    return found[1] or bytes(int(code) % 256 for code in found[2].split(",")).rstrip(b"\0").decode(errors="replace")


def extents_of(kind: str) -> Shape:
    """Return the fixed extents inside any lists."""
    item, *extents = arguments(kind)
    return extents_of(item) if item.startswith("unjag::ragged<") else [number_in(one) for one in extents]


def bases(of: gdb.Type) -> list[gdb.Field]:
    return [one for one in of.fields() if one.is_base_class] if of.code == gdb.TYPE_CODE_STRUCT else []


def ancestry(of: gdb.Type) -> dict[str, gdb.Type]:
    """Map the library's templates among a type and its first bases to their types, the most derived first."""
    found: dict[str, gdb.Type] = {}
    while True:
        of = plain(of)
        found.setdefault(template_of(of), of)
        if not bases(of):
            return found
        of = bases(of)[0].type


def entries(by_field: gdb.Value) -> Iterator[tuple[str, gdb.Value]]:
    for base in bases(plain(by_field.type)):
        if template_of(plain(base.type)) == "keyed":
            yield name_in(str(plain(base.type))), by_field[base]["value"]


def items(array: gdb.Value) -> list[gdb.Value]:
    """Return the items of a `std::array`, whose one member each standard library names differently."""
    if number_in(arguments(str(plain(array.type)))[1]) == 0:
        return []
    inner = built_in(array)
    return [inner[index] for index in range(plain(inner.type).range()[1] + 1)]


def built_in(array: gdb.Value) -> gdb.Value:
    return array[next(one for one in plain(array.type).fields() if hasattr(one, "bitpos"))]


# Text


@dataclass
class Items:
    """A list that reads only the items that are shown."""

    count: int
    at: Callable[[int], Any]


def type_text(of: gdb.Type) -> str:
    of = plain(of)
    bits = 8 * of.sizeof
    if of.code == gdb.TYPE_CODE_BOOL:
        return "bool"
    if of.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR):
        return f"{'int' if gdb.Value(-1).cast(of) < 0 else 'uint'}{bits}"
    if template_of(of) == "basic_half":  # compilers spell a dtype as its name or as its number
        return "bfloat16" if re.search(r"(bfloat16|11|\\x0[bB]')>$", str(of)) else "float16"
    return f"float{bits}" if of.code == gdb.TYPE_CODE_FLT else str(of)


def element_text(value: gdb.Value) -> str:
    of = plain(value.type)
    if of.code in (gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR):
        return str(int(value))
    if of.code == gdb.TYPE_CODE_FLT:
        return f"{float(value):g}"
    if type_text(of) == "float16":
        return f"{struct.unpack('<e', struct.pack('<H', int(value['bits'])))[0]:g}"
    if type_text(of) == "bfloat16":
        return f"{struct.unpack('<f', struct.pack('<I', int(value['bits']) << 16))[0]:g}"
    return str(value)


def shortens() -> bool:
    return bool(gdb.parameter("print elements"))


def string_at(address: int, size: int) -> str:
    shown = min(size, 40) if shortens() else size
    letters = bytes(gdb.selected_inferior().read_memory(address, shown)) if shown else b""
    return '"' + re.sub(r"[\0-\x1f]", " ", letters.decode(errors="replace")) + ('..."' if shown < size else '"')


def value_text(value: Any, indent: int) -> str:
    if not isinstance(value, Items):
        return value if isinstance(value, str) else element_text(value)
    of_lists = value.count > 0 and isinstance(value.at(0), Items)
    edge = 2 if of_lists else 5
    skips = shortens() and value.count > 2 * edge + 1
    shown = [*range(edge), *range(value.count - edge, value.count)] if skips else range(value.count)
    parts = [value_text(value.at(index), indent + 1) for index in shown]
    if skips:
        parts.insert(edge, "...")
    return "[" + (",\n" + " " * (indent + 1) if of_lists else ", ").join(parts) + "]"


def elements(first: gdb.Value, shape: Shape, strides: Shape | None = None) -> Any:
    if not shape:
        return first.dereference()
    steps = strides or [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return Items(shape[0], lambda index: elements(first + index * steps[0], shape[1:], steps[1:]))


def tensor_text(first: gdb.Value, shape: Shape, strides: Shape | None = None) -> str:
    values = value_text(elements(first, shape, strides), 2) if int(first) else "[]"
    return f"{type_text(plain(first.type).target())} {shape}\n  {values}"


# Outputs. A batch keeps the sizes of each axis, and each output's `shape` function makes its shape of those. These
# mirror those functions, and tests/modes/debugger.py compares the two.


@dataclass
class Layout:
    form: str
    sizes: dict[str, int] = field(default_factory=dict)

    def __getitem__(self, name: str) -> int:
        return self.sizes[name]

    def per_sequence(self) -> Shape:
        if self.form == "nested":
            return [self["rows"], self["lists"]]
        return [self["documents" if self.form == "flat" else "rows"]]

    def per_token(self) -> Shape:
        return [*([] if self.form == "flat" else self.per_sequence()), self["width"]]

    def lines(self) -> int:
        return 1 if self.form == "flat" else math.prod(self.per_sequence())


def with_count(shape: Shape, count: str, planar: str = "false") -> Shape:
    if number_in(count) == 0:
        return shape
    return [*shape[:-1], number_in(count), shape[-1]] if planar == "true" else [*shape, number_in(count)]


def kind_in(a_field: str) -> str:
    return arguments(a_field)[1]


# From a layout and the template's arguments.
SHAPES: dict[str, Callable[[Layout, list[str]], Shape]] = {
    "token_shaped": lambda at, _: at.per_token(),
    "token_output": lambda at, given: at.per_token() + extents_of(kind_in(given[2])),
    "token_formula": lambda at, given: with_count(at.per_token(), given[5], given[6]),
    "sequence_formula": lambda at, given: with_count(at.per_sequence(), given[5]),
    "total_formula": lambda at, _: [at["documents"] + 1],
    "offset_output": lambda at, _: [at["documents"] + 1 + at["counts_filler"]],
    "page_offset_output": lambda at, _: [at["rows"] + 1],
    "stacked_output": lambda at, given: [at["rows"], *extents_of(kind_in(given[2]))],
    "pair_mask_output": lambda at, _: [at.lines(), 1, at["width"], at["width"]],
    "cached_mask_output": lambda at, _: [at["rows"], 1, at["width"], at["own"]],
    "pixel_mask_output": lambda at, _: [at["rows"], at["width"], at["breadth"]],
    "list_output": lambda at, _: [at["own"]],
    **dict.fromkeys(["block_table_output", "key_mask_output"], lambda at, _: [at["rows"], at["own"]]),
    **dict.fromkeys(["longest_output", "longest_context_output"], lambda *_: []),
    **dict.fromkeys(
        ["row_output", "carried_output", "last_page_output", "cache_length_output"], lambda at, _: [at["rows"]]
    ),
}
# Their first two arguments are the field and, but for strings, the element type.
NAMING = ("pixel_mask_output", "token_shaped", "row_output", "block_table_output", "carried_output")
COUNTING = {
    "block_table_output",
    "keyed_output",
    "causal_label_output",
    "list_output",
    "carried_output",
    "total_formula",
}
RUN_TIME = 2**32 - 2  # an extent from here on stands for one that the type doesn't fix


class Output:
    def __init__(self, of: gdb.Type) -> None:
        self.type = plain(of)
        self.ancestry = ancestry(of)
        self.naming = next((self.ancestry[name] for name in NAMING if name in self.ancestry), None)

    def arguments(self, template: str) -> list[str]:
        return arguments(str(self.ancestry[template]))

    def member_type(self, name: str) -> gdb.Type | None:
        """Return a member type of a user's output, if the compiler described it."""
        try:
            return plain(gdb.lookup_type(f"{self.type}::{name}"))
        except gdb.error:
            return None

    def name(self) -> str:
        named = self.naming or self.member_type("field")
        return str(self.type) if named is None else name_in(str(named))

    def element_type(self) -> gdb.Type | None:
        if self.naming is None:
            return self.member_type("element_type")
        converts = "value_output" in self.ancestry and "pixel_mask_output" not in self.ancestry
        return (self.ancestry["value_output"] if converts else self.naming).template_argument(1)

    def anchor(self) -> str | None:
        """Return the name that its axis goes by."""
        if "token_shaped" in self.ancestry:
            along = self.arguments("token_shaped")[2]
        elif self.naming is None and (stated := self.member_type("along")) is not None:
            along = str(stated)
        else:
            return None
        alignment = arguments(along)[2]
        return name_in(alignment if alignment.startswith("unjag::detail::alignment<") else along)

    def source_kind(self) -> str:
        return kind_in(self.arguments("token_output" if "token_output" in self.ancestry else "stacked_output")[2])

    def counts(self) -> bool:
        if "value_output" in self.ancestry:
            return max(extents_of(self.source_kind())[-1:], default=0) >= RUN_TIME
        return not COUNTING.isdisjoint(self.ancestry)

    def shape(self, at: Layout, templates: list[str] | None = None) -> Shape:
        """Raise KeyError for a user's own shape function."""
        first, *rest = templates or [*self.ancestry, "no more"]
        if first == "one_row_output":
            return [1, *self.shape(at, rest)]
        if first == "value_output":
            return self.arranged(at, self.shape(at, rest))
        return self.shape(at, rest) if rest and first not in SHAPES else SHAPES[first](at, self.arguments(first))

    def arranged(self, at: Layout, shape: Shape) -> Shape:
        kind = self.source_kind()
        extents = extents_of(kind)
        if len(extents) == 2 and extents[0] >= RUN_TIME:
            shape[-2] = at["breadth"]
        if self.counts():
            shape[-1] = at["own"]
        if self.arguments("value_output")[3].endswith("::planar"):
            leading = len(shape) - len(extents) - kind.startswith("unjag::ragged<")
            shape.insert(leading, shape.pop())
        return shape


def carried(first: gdb.Value, rows: int, lists: bool) -> Items:
    """Strings are pairs of an offset and a size; a list of them is a pair of a first string and a count."""
    words = first.cast(gdb.lookup_type("unsigned long long" if first.type.sizeof == 8 else "unsigned int").pointer())

    def string(index: int) -> str:
        return string_at(int(first) + int(words[2 * index]), int(words[2 * index + 1]))

    def strings(row: int) -> Items:
        return Items(int(words[2 * row + 1]), lambda index: string(int(words[2 * row]) + index))

    return Items(rows if int(first) else 0, strings if lists else string)


def batch_lines(batch: gdb.Value) -> Iterator[str]:
    kept = batch["own_shapes_"]
    each = bases(plain(kept.type))
    outputs = [Output(plain(base.type).template_argument(0)) for base in each]
    layouts, counts = items(batch["layouts_"]), items(batch["own_extents_"])
    axes = list(dict.fromkeys(filter(None, (one.anchor() for one in outputs))))
    counters = [one for one in outputs if one.counts()]
    for base, output, start in zip(each, outputs, items(batch["starts_"]), strict=False):
        form = arguments(str(plain(base.type)))[1]
        at = Layout(next((name for name in ("nested", "flat") if form.endswith(name)), "padded"))
        if form[-1].isdigit():
            at.form = ("padded", "nested", "flat")[number_in(form)]
        anchor = output.anchor()
        # If a user's output has an axis or a count that can't be seen, it isn't known whose the others are.
        if anchor is None or len(axes) == len(layouts) - 1:
            own = layouts[axes.index(anchor) if anchor else -1]
            at.sizes = {
                name: int(own[name]) for name in ("rows", "width", "breadth", "lists", "documents", "counts_filler")
            }
        if output in counters and len(counters) == len(counts):
            at.sizes["own"] = int(counts[counters.index(output)])
        if "carried_output" in output.ancestry:
            strings = carried(start, at["rows"], kind_in(output.arguments("carried_output")[1]) != "unjag::utf8")
            yield f"{output.name()}: utf8 [{strings.count}]\n  {value_text(strings, 2)}"
            continue
        element = output.element_type()
        first = start if element is None else start.cast(element.pointer())
        try:
            keeps = any(member.name == "extents" for member in plain(base.type).fields())
            shape = [int(one) for one in items(kept[base]["extents"])] if keeps else output.shape(at)
        except KeyError:
            shape = None
        if shape is None or element is None:
            yield f"{output.name()}: ({first.type}) {int(first):#x}, in a shape that only the program knows"
        else:
            yield f"{output.name()}: {tensor_text(first, shape)}"


def static_batch_lines(batch: gdb.Value, rows: int) -> Iterator[str]:
    storage = batch["storage_"]
    tensors = [
        (name, Output(plain(cells.type).template_argument(0)), cells) for name, cells in entries(storage["tensors"])
    ]
    layouts = {
        output.anchor(): Layout("padded", {"rows": rows, "documents": rows, "counts_filler": 0})
        for _, output, _ in tensors
    }
    for _, output, _ in tensors:
        for template, form in (("padded_output", "padded"), ("grown_flat_output", "flat")):
            if template in output.ancestry and re.search(r"<\d", width := output.arguments(template)[3]):
                layouts[output.anchor()].form = form
                layouts[output.anchor()].sizes["width"] = number_in(width)
    yield f"{int(storage['size'])} of {rows} rows in use"
    for name, output, cells in tensors:
        values = built_in(cells["values"])
        count = plain(values.type).range()[1] + 1
        try:
            shape = output.shape(layouts[output.anchor()])
        except KeyError:
            shape = [count]
        yield f"{name}: {tensor_text(values[0].address, shape if math.prod(shape) == count else [count])}"


# Tables


def stored_row(cells: gdb.Value, row: int) -> Any:
    kind = arguments(str(plain(cells.type)))[0]
    if kind.startswith("unjag::dense<"):
        extents = extents_of(kind)
        return elements(cells["values"] + row * math.prod(extents), extents)
    first, end = int(cells["offsets"][row]), int(cells["offsets"][row + 1])
    if kind == "unjag::utf8":
        return string_at(int(cells["items"]["values"]) + first, end - first)
    return Items(end - first, lambda index: stored_row(cells["items"], first + index))


def column_text(column: gdb.Value, rows: int) -> str:
    if "stored_view" not in ancestry(column.type):
        return "(borrowed or computed)"
    index = column["index"]
    return value_text(Items(rows, lambda row: stored_row(column["rows"], int(index[row]) if int(index) else row)), 2)


def table_lines(table: gdb.Value) -> Iterator[str]:
    rows = int(table["parts_"]["numbering"]["count"])
    yield f"{rows} rows"
    for name, column in entries(table["parts_"]["columns"]):
        yield f"{name}:\n  {column_text(column, rows)}"


def view_lines(view: gdb.Value, strided: bool) -> Iterator[str]:
    strides = [int(one) for one in items(view["strides_"])] if strided else None
    yield tensor_text(view["data_"], [int(one) for one in items(view["shape_"])], strides)


@dataclass
class Printer:
    lines: Callable[[], Iterator[str]]

    def to_string(self) -> str:
        try:
            return "\n".join(self.lines())
        except gdb.error as failure:  # such as a variable whose constructor hasn't run
            return f"<{failure}>"


def printer_for(value: gdb.Value) -> Printer | None:
    if not template_of(plain(value.type)):
        return None
    if value.type.strip_typedefs().code != gdb.TYPE_CODE_STRUCT:
        if plain(value.type).code != gdb.TYPE_CODE_STRUCT:
            return None
        value = value.referenced_value()
    templates = ancestry(value.type)
    if "tensor_view" in templates or "strided_view" in templates:
        return Printer(lambda: view_lines(value, "strided_view" in templates))
    if "batch_tensors" in templates:
        return Printer(lambda: batch_lines(value))
    if "static_batch" in templates:
        return Printer(lambda: static_batch_lines(value, number_in(arguments(str(templates["static_batch"]))[-1])))
    if "dataset" in templates and arguments(str(templates["dataset"]))[0].endswith("::stored_numbering"):
        return Printer(lambda: table_lines(value))
    return None


gdb.pretty_printers.append(printer_for)
