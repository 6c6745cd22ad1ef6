"""Format 0.9, which Oracle JDK 7 and 8 write, in chunks that are made here."""

import gzip
import random
import struct

from chunks import START_NS
from harness import CommandTest

BOOLEAN, U1, I2, I4, U4, I8, U8, FLOAT, UTF8, UTF16, ARRAY, STRUCT, STRUCT_ARRAY = 0, 2, 3, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15
BYTES, MILLIS, THREAD, JAVA_THREAD, STACK, CLASS, PERCENTAGE, METHOD, SYMBOL = 1, 3, 7, 8, 9, 10, 11, 32, 33
SAMPLE, ENTER, OWN = 60, 7, 4200


def pack(layout, *values):
    return struct.pack(">" + layout, *values)


def text(value):
    data = value.encode() if isinstance(value, str) else value
    return pack("H", len(data)) + data


def listed(*items):
    return pack("i", len(items)) + b"".join(items)


def record(type_id, *parts):
    return pack("ii", 8 + sum(map(len, parts)), type_id) + b"".join(parts)


def field(name, encoding, content=0, inner=0):
    return text(name) + text("") + text("") + pack("bbiii", 0, encoding, content, inner, 0)


def metadata():
    structs = [
        [field("name", UTF8)], [field("thread", U4, THREAD)], [field("name", U8, SYMBOL), field("modifiers", I2)],
        [field("class", U8, CLASS), field("name", U8, SYMBOL), field("signature", U8, SYMBOL)],
        [field("method", U8, METHOD), field("line", I4)], [field("truncated", BOOLEAN), field("frames", STRUCT_ARRAY, 0, 4)],
        [field("sampledThread", U4, THREAD), field("stackTrace", U8, STACK)],
        [field("klass", U8, CLASS), field("previousOwner", I8, JAVA_THREAD)],
        [field("used", U4, BYTES), field("load", FLOAT, PERCENTAGE)],
        [field("duration", I8, MILLIS), field("a b", I2), field("wide", UTF16), field("narrow", UTF8),
         field("list", ARRAY, 0, U1), field("space", STRUCT, 0, 8)],
    ]
    events = [pack("i", number) + text("Label") + text("") + text(path) + bytes(flags) + pack("ii", index, 0)
              for number, path, flags, index in [(SAMPLE, "vm/prof/execution_sample", (0, 0, 0, 1), 6),
                                                 (ENTER, "java/monitor_enter", (1, 1, 1, 0), 7),
                                                 (OWN, "shop/my-order", (0, 0, 0, 0), 9)]]
    pools = [pack("i", number) + text(name) + text("") + pack("bi", key, index) for number, name, key, index in [
        (THREAD, "Thread", U4, 0), (JAVA_THREAD, "JavaThread", U8, 1), (SYMBOL, "UTFConstant", U8, 0),
        (CLASS, "Class", U8, 2), (METHOD, "Method", U8, 3), (STACK, "StackTrace", U8, 5)]]
    producer = pack("i", 1) + text("") * 3 + listed() + listed(*(listed(*s) for s in structs)) + listed(*events) + listed(*pools)
    start_ms = START_NS // 10**6
    return record(0, listed(producer), pack("5q", start_ms, start_ms + 2000, 5000, 1000, 0), text("en"), pack("i", 3_600_000))


def checkpoint(ticks, class_name):
    def pool(number, *entries):
        return pack("i", number) + listed(*entries)

    return record(1, pack("qq", ticks, 0), pool(THREAD, pack("I", 900) + text("main"), pack("I", 901) + text("VM Thread")),
                  pool(JAVA_THREAD, pack("QI", 1, 900)), pool(CLASS, pack("QQh", 77, 1, 1)), pool(METHOD, pack("4Q", 5, 77, 2, 3)),
                  pool(SYMBOL, *(pack("Q", key) + text(name) for key, name in enumerate([class_name, "run", "(I)V"], 1))),
                  pool(STACK, pack("Qb", 8, 0) + listed(pack("Qi", 5, 42))))


def old_chunk():
    """A class is unloaded, and another gets its address."""
    body = (record(SAMPLE, pack("qIQ", 5100, 901, 8)) + checkpoint(5500, "a/First") +
            record(ENTER, pack("qqIQQq", 6000, 5750, 900, 8, 77, 1)) + record(2, pack("qII", 6100, 900, 4096)) +
            record(OWN, pack("qqh", 6200, 1500, -2), listed(pack("H", 0x4E16)), text(b"\xc0\x80\xed\xa0\xbd\xed\xb8\x80"),
                   listed(b"\1", b"\xff"), pack("If", 2**32 - 1, 0.5)) + checkpoint(7000, "a/Second"))
    return b"FLR\0" + pack("HHq", 0, 9, 16 + len(body)) + body + metadata()


class OldFormat(CommandTest):
    def test_events_have_today_s_names_and_their_values(self):
        sample, enter, loss, own = self.values(self.write("a.jfr", old_chunk()))
        self.assertEqual((sample["startTime"], sample["sampledThread"]), ("2023-11-14T23:13:20.100+01:00", {
            "osName": "VM Thread", "osThreadId": 901, "javaName": None, "javaThreadId": 0}))
        self.assertEqual(sample["stackTrace"]["frames"], [
            {"method": {"type": {"name": "a/First", "modifiers": 1}, "name": "run", "descriptor": "(I)V"}, "lineNumber": 42}])
        main = {"osName": "main", "osThreadId": 900, "javaName": "main", "javaThreadId": 1}
        self.assertEqual([enter[name] for name in ("startTime", "duration", "eventThread", "previousOwner", "monitorClass")],
                         ["2023-11-14T23:13:20.750+01:00", "PT0.25S", main, main, {"name": "a/Second", "modifiers": 1}])
        self.assertEqual(loss["amount"], 4096)
        self.assertEqual(list(own.items())[1:], [("duration_", "PT1.5S"), ("a_b", -2), ("wide", "世"), ("narrow", "\0😀"),
                                                 ("list", [1, 255]), ("space", {"used": 2**32 - 1, "load": 0.5})])
        self.assertRegex(self.jfrc("summary", "a.jfr"), r"(?s)Version: 0\.9.*Duration: 2 s.*jdk\.DataLoss.*shop\.my_order")
        self.assertIn("a.First.run(int)", self.jfrc("hot", "a.jfr"))
        self.assertIn("monitorClass = a.Second\n", self.jfrc("print", "a.jfr"))

    def test_pack_keeps_it_and_cut_converts_it(self):
        both = old_chunk() * 2
        self.jfrc("pack", "-o", "a.zst", given=gzip.compress(both))
        self.assertEqual(self.tool("zstd", "-dc", "a.zst"), both)
        self.jfrc("cut", "a.zst", "-o", "new.jfr")
        self.assertEqual((self.read("new.jfr")[4:8], self.values("new.jfr")), (b"\0\2\0\0", self.values("a.zst")))
        self.assertEqual(len(self.values(given=both[:-1], status=3)), 4)
        self.assertIn(f"offset {len(both) // 2}: a chunk of format 0.9 is cut short", self.errors)

    def test_damage_is_reported(self):
        chance, whole = random.Random(1), old_chunk()
        for number in range(1000):
            data = bytearray(whole)
            for _ in range(1 + number % 3):
                data[chance.randrange(8, len(data))] = chance.randrange(256 if number % 2 else 16)
            self.write(f"damaged/{number}.jfr", data)
        self.assertGreater(len(self.values("damaged", status=3)), 1500)
        self.assertTrue(all(line.startswith("jfrc: ") for line in self.errors.splitlines()), self.errors[-2000:])
