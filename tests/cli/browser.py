"""Drives headless Chromium through its debugging pipe."""

import base64
import json
import os
import subprocess
from pathlib import Path
from typing import Any


class Browser:
    def __init__(self, profile: Path, width: int = 1200, height: int = 600) -> None:
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium will not start as root without it
        # It takes commands on descriptor 3 and answers on 4.
        self.process = subprocess.Popen(["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        for domain in "Page", "Runtime", "Network":
            self.call(domain + ".enable")

    def close(self) -> None:
        self.process.communicate(b'{"id": 1, "method": "Browser.close"}\0', timeout=60)

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        text = bytearray()
        while (byte := self.process.stdout.read(1)) != b"\0":
            if not byte:
                raise EOFError("chromium is missing, or has ended")
            text += byte
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method: str, **parameters: object) -> Any:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": parameters, **self.session}).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (answer := self.receive()):
            pass
        assert "result" in answer, answer
        return answer["result"]

    def seen(self, method: str) -> list[Any]:
        """The parameters of such events since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, page: Path) -> None:
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, script: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def point(self, element_script: str, clicks: bool = True) -> None:
        box = self.evaluate(f"{element_script}.getBoundingClientRect().toJSON()")
        for step in ["mouseMoved"] + ["mousePressed", "mouseReleased"] * clicks:
            self.call("Input.dispatchMouseEvent", type=step, x=box["x"] + box["width"] / 2,
                      y=box["y"] + box["height"] / 2, button="left", clickCount=1)

    def press(self, *keys: str) -> None:
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key if len(key) == 1 else "")

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
