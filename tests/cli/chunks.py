"""Writes small recordings by hand, so that tests know every value in them."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field

START_NS = 1_700_000_000 * 10**9
PRIMITIVES = "boolean byte char short int long float double java.lang.String".split()
ANNOTATIONS = "Timestamp Timespan DataAmount Percentage Unsigned Category".split()

# A field is "NAME TYPE", with "*" after a pooled type, "[]" after an array and " @ANNOTATION=VALUE" last.
PROFILE_TYPES: dict[str, list[str]] = {
    "jdk.types.Symbol": ["string java.lang.String"],
    "java.lang.Class": ["name jdk.types.Symbol*"],
    "jdk.types.Method": ["type java.lang.Class*", "name jdk.types.Symbol*", "descriptor jdk.types.Symbol*"],
    "jdk.types.StackFrame": ["method jdk.types.Method*", "lineNumber int"],
    "jdk.types.StackTrace": ["truncated boolean", "frames jdk.types.StackFrame[]"],
}


def varint(value: int) -> bytes:
    value &= 2**64 - 1
    out = bytearray()
    while value >= 0x80 and len(out) < 8:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def encode(value: object) -> bytes:
    """An int is a varint, a float a double, a list an array, and a tuple its items in a row."""
    if isinstance(value, int):
        return varint(value)
    if isinstance(value, float):
        return struct.pack(">d", value)
    if isinstance(value, str):
        units = memoryview(value.encode("utf-16-le", "surrogatepass")).cast("H")
        return b"\4" + encode(list(units))
    if isinstance(value, (list, tuple)):
        return (varint(len(value)) if isinstance(value, list) else b"") + b"".join(map(encode, value))
    assert isinstance(value, bytes)
    return value


def record(type_id: int, *values: object) -> bytes:
    body = encode((type_id, *values))
    size = len(body) + 4
    return bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21]) + body


@dataclass
class Chunk:
    start_ns: int = START_NS
    start_ticks: int = 0
    ticks_per_second: int = 10**9
    duration_ns: int = 10**9
    utc_offset_s: int = 0
    types: dict[str, list[str]] = field(default_factory=lambda: dict(PROFILE_TYPES))
    categories: dict[str, Sequence[str]] = field(default_factory=dict)  # its keys are the event types
    pools: dict[str, dict[bytes, int]] = field(default_factory=dict)
    events: list[tuple[str, tuple[object, ...]]] = field(default_factory=list)

    def event_type(self, name: str, *fields: str, categories: Sequence[str] = ()) -> "Chunk":
        self.types[name] = ["startTime long @Timestamp=TICKS", *fields]
        self.categories[name] = categories
        return self

    def event(self, name: str, *values: object) -> "Chunk":
        self.events.append((name, values))
        return self

    def constant(self, type_name: str, *values: object) -> int:
        """Keys count from 1 in each pool."""
        pool = self.pools.setdefault(type_name, {})
        return pool.setdefault(encode(values), len(pool) + 1)

    def stack(self, *methods: str) -> int:
        """A method is "CLASS NAME [DESCRIPTOR]". The outermost comes first, and is at line 1."""
        frames = []
        for line, method in enumerate(methods, 1):
            names = (method.split(" ") + ["()V"])[:3]
            owner, name, descriptor = (self.constant("jdk.types.Symbol", text) for text in names)
            key = self.constant("jdk.types.Method", self.constant("java.lang.Class", owner), name, descriptor)
            frames.append((key, line))
        return self.constant("jdk.types.StackTrace", 0, frames[::-1])

    def thread(self, name: str, java_id: int, os_id: int = 0, is_virtual: bool = False) -> int:
        self.types["java.lang.Thread"] = ["osName java.lang.String", "osThreadId long", "javaName java.lang.String",
                                          "javaThreadId long", "virtual boolean"]
        return self.constant("java.lang.Thread", f"os-{java_id}", os_id, name, java_id, is_virtual)

    def sample(self, count: int, *methods: str) -> "Chunk":
        self.event_type("jdk.ExecutionSample", "stackTrace jdk.types.StackTrace*")
        stack = self.stack(*methods)
        for _ in range(count):
            self.event("jdk.ExecutionSample", len(self.events), stack)
        return self

    def _descriptor(self, types: dict[str, list[str]], ids: dict[str, int]) -> bytes:
        strings: dict[str, int] = {}

        def element(name: str, attributes: dict[str, object], *children: bytes) -> bytes:
            def index(text: object) -> int:
                return strings.setdefault(str(text), len(strings))

            pairs = [(index(key), index(value)) for key, value in attributes.items() if value]
            return encode((index(name), pairs, list(children)))

        def field_element(spec: str) -> bytes:
            name, type_name, *annotations = spec.split(" ")
            attributes = {"name": name, "class": ids[type_name.rstrip("*[]")],
                          "constantPool": "*" in type_name and "true", "dimension": int("[" in type_name)}
            pairs = (text[1:].split("=") for text in annotations)
            return element("field", attributes,
                           *(element("annotation", {"class": ids["jdk.jfr." + a], "value": v}) for a, v in pairs))

        def class_element(name: str) -> bytes:
            children = list(map(field_element, types[name]))
            if levels := {f"value-{i}": text for i, text in enumerate(self.categories.get(name, ()))}:
                children.append(element("annotation", {"class": ids["jdk.jfr.Category"], **levels}))
            return element("class", {"name": name, "id": ids[name], "simpleType": name.endswith("Symbol") and "true",
                                     "superType": name in self.categories and "jdk.jfr.Event"}, *children)

        root = element("root", {}, element("metadata", {}, *map(class_element, types)),
                       element("region", {"gmtOffset": str(1000 * self.utc_offset_s)}))
        return encode((list(strings), root))

    def _all_types(self) -> dict[str, list[str]]:
        types: dict[str, list[str]] = {name: [] for name in PRIMITIVES}
        for name in ANNOTATIONS:
            types["jdk.jfr." + name] = ["value java.lang.String" + ("[]" if name == "Category" else "")]
        return types | self.types

    def type_ids(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self._all_types(), 10)}

    def __bytes__(self) -> bytes:
        types, ids = self._all_types(), self.type_ids()
        metadata = record(0, 0, 0, 1, self._descriptor(types, ids))
        pools = [(ids[name], [(key, value) for value, key in pool.items()]) for name, pool in self.pools.items()]
        body = metadata + record(1, 0, 0, 0, 0, pools) + b"".join(record(ids[n], *v) for n, v in self.events)
        return struct.pack(">4sHH7QI", b"FLR", 2, 1, 68 + len(body), 68 + len(metadata), 68, self.start_ns,
                           self.duration_ns, self.start_ticks, self.ticks_per_second, 1) + body
