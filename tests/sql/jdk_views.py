"""Compares jfrc's views with those of JDK 25's `jfr view`, cell by cell, to the digits that the JDK shows.

As a program: jdk_views.py JFRC JAVA_25 RECORDING... prints the outcome of each view that has events or differs.
"""

import json
import math
import os
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path

UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9, "m": 60e9, "h": 3600e9, "d": 86400e9, "%": 1, "Hz": 1, "": 1,
         "byte": 1, "bytes": 1, "bps": 1, "kbps": 2**10, "Mbps": 2**20, "Gbps": 2**30,
         **{prefix + "B": 1024.0 ** power for power, prefix in enumerate("kMGTPE", 1)}}
AMOUNT = re.compile(r"(-?[\d,]+(?:\.(\d+))?) ?([a-zA-Z%]*)")
MISSING = ("N/A", "", "Indefinite", "Unknown")
LIMIT = 25

Row = list[str]


def parse(text: str) -> list[Row] | None:
    """A form is one row. None if the JDK refuses the view."""
    lines = text.strip("\n").split("\n")
    if re.search(r"^(Can't|Missing|Could not)", text, re.MULTILINE):
        return None
    rule = next((i for i, line in enumerate(lines) if re.fullmatch(r"-+( -+)* *", line)), None)
    if rule is None:
        return []
    if not lines[0].startswith(" "):
        entries = "\n".join(lines[rule + 1:]).strip("\n").split("\n\n")
        return [[re.sub(r"\n +", "", entry).partition(":")[2].strip() for entry in entries]]
    spans = [match.span() for match in re.finditer("-+", lines[rule])]
    rows = [[line[start:end].strip() for start, end in spans] for line in lines[rule + 1:]]
    return [row for row in rows if any(cell not in MISSING for cell in row)]


def views_of_jdk(java: Path, recording: Path, names: list[str]) -> dict[str, list[Row] | None]:
    text = subprocess.run([java, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=UTC", "-Duser.language=en",
                           "-Dstdout.encoding=UTF-8", "--add-opens", "jdk.jfr/jdk.jfr.internal.tool=ALL-UNNAMED",
                           Path(__file__).with_name("JdkViews.java"), recording, *names],
                          capture_output=True, check=True).stdout.decode(errors="replace")
    parts = re.split(r"^@@ (\S+)\n", text, flags=re.MULTILINE)[1:]
    return {name: parse(output) for name, output in zip(parts[::2], parts[1::2])}


def is_same_amount(shown: str, value: float) -> bool:
    """The JDK shows a duration of a minute or more as two amounts, and pads others with zeros after 3 digits."""
    amounts = AMOUNT.findall(shown)
    if not amounts or AMOUNT.sub("", shown).strip() or any(unit not in UNITS for _, _, unit in amounts):
        return False
    total = sum(float(digits.replace(",", "")) * UNITS[unit] for digits, _, unit in amounts)
    _, decimals, unit = amounts[-1]
    step = UNITS[unit] / 10 ** len(decimals)
    if unit in ("ms", "s") and len(amounts) == 1 and total > 0:
        step = max(step, 10 ** (math.floor(math.log10(total)) - 2))
    rounding = 0 if unit == "" and not decimals else step / 2
    return abs(total - value) <= rounding + (unit != "") * (unit != "%") + abs(value) * 1e-6 * (unit != "")


def is_same(shown: str, value: object) -> bool:
    if isinstance(value, list):
        return any(is_same(shown, end) for end in (value[:1] + value[-1:] or [None]))
    if value is None:
        return shown in MISSING
    if isinstance(value, bool):
        return shown == str(value).lower()
    if isinstance(value, (int, float)):
        return is_same_amount(shown, value) or (shown == "Indefinite" and value == 2**63 - 1)
    assert isinstance(value, str)
    if re.fullmatch(r"\d{4}-.*T.*Z", value) and re.fullmatch(r"\d\d:\d\d:\d\d", shown):
        # The JDK times all chunks by the clock of the first, so an instant may differ by a hair.
        seconds = datetime.fromisoformat(value).timestamp() - datetime.fromisoformat(f"{value[:11]}{shown}Z").timestamp()
        return -0.005 < seconds < 1.005
    if match := re.fullmatch(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?", value):
        ns = sum(float(part or 0) * unit for part, unit in zip(match.groups(), (3600e9, 60e9, 1e9)))
        return shown == "Indefinite" if ns > 2**62 else is_same_amount(shown, ns)
    if re.fullmatch(r"-?\d+(\.\d+)?", value) and is_same_amount(shown, float(value)):  # a flag's value
        return True
    if value.isdigit() and shown == f"{int(value) - 2**64:,}":  # the JDK shows an unsigned flag as signed
        return True
    shown = shown.removeprefix("null-")  # the JDK's name for the bootstrap loader
    ours, theirs = ("".join(text.split()) for text in (value, shown))
    is_cut = theirs.endswith("...") and ours.startswith(theirs[:-3]) or theirs.startswith("...") and ours.endswith(theirs[3:])
    return ours == theirs or is_cut


def difference(theirs: list[Row], ours: list[list[object]]) -> str | None:
    """Rows may come in another order. A table that is cut at its limit may keep other rows of those that tie."""
    if len(theirs) != len(ours):
        return f"{len(ours)} rows, and the JDK has {len(theirs)}: {ours[:2]}, {theirs[:2]}"
    left, missed = list(ours), []
    for row in theirs:
        twin = next((mine for mine in left if len(mine) == len(row) and all(map(is_same, row, mine))), None)
        if twin is None:
            missed.append(row)
        else:
            left.remove(twin)
    if len(ours) == LIMIT:
        numbers = [i for i, value in enumerate(ours[-1]) if isinstance(value, (int, float))]
        if numbers and all(is_same(row[i], ours[-1][i]) and is_same(row[i], mine[i])
                           for row, mine in zip(missed, left) for i in numbers):
            return None
    return f"{len(missed)} rows differ: {left[:2]}, and the JDK has {missed[:2]}" if missed else None


def compare(jfrc: str, java: Path, recording: Path) -> dict[str, str]:
    """For each view: "same", "empty" in both, "refused" by the JDK, or the difference."""
    names = re.findall(r"^\S+", subprocess.check_output([jfrc, "view"], text=True), re.MULTILINE)
    outcomes = {}
    for name, theirs in views_of_jdk(java, recording, names).items():
        done = subprocess.run([jfrc, "view", "--json", name, recording], capture_output=True, text=True)
        if done.returncode:
            outcomes[name] = f"failed: {done.stderr}"
        elif theirs is None:
            outcomes[name] = "refused"
        else:
            ours = [list(row.values()) for row in json.loads(done.stdout) if any(cell is not None for cell in row.values())]
            outcomes[name] = difference(theirs, ours) or ("same" if ours else "empty")
    return outcomes


if __name__ == "__main__":
    for path in sys.argv[3:]:
        results = compare(os.path.abspath(sys.argv[1]), Path(sys.argv[2]), Path(path))
        kinds = ("same", "empty", "refused")
        print(f"{path}:", ", ".join(f"{list(results.values()).count(kind)} {kind}" for kind in kinds))
        for view, outcome in results.items():
            if outcome not in kinds:
                print(f"  {view}: {outcome[:700]}")
