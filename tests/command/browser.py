"""Drives headless Chromium through the DevTools protocol, over a pair of pipes, for pages in local files."""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = """--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run --disable-extensions
    --disable-background-networking --disable-component-update --disable-sync --remote-debugging-pipe""".split()
PATIENCE_SECONDS = 120

# The page says which address it has finished showing.
SETTLED = """new Promise((resolve) => {
  const check = () => document.body?.dataset.shown === location.hash ? resolve() : setTimeout(check, 5);
  check();
})"""


class Browser:
    def __init__(self, width=1440, height=860):
        self.profile = tempfile.TemporaryDirectory(prefix="kiln browser ", ignore_cleanup_errors=True)
        flags = [*FLAGS, "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={self.profile.name}"]
        # It reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM, *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.serial, self.session = b"", 0, {}
        self.problems, self.requests, self.loads = [], [], 0
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.send("Target.attachToTarget", targetId=target, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.send(f"{domain}.enable")
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def close(self):
        self.process.stdin.close()
        self.process.wait(PATIENCE_SECONDS)
        self.process.stdout.close()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            ready = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]
            data = os.read(self.process.stdout.fileno(), 1 << 20) if ready else b""
            assert data, "Chromium does not answer"
            self.unread += data
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        event = message.get("method")
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.problems.append(message["params"])
        elif event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        self.loads += event == "Page.loadEventFired"
        return message

    def send(self, method, **params):
        self.serial += 1
        message = {"id": self.serial, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.serial:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def evaluate(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def settle(self):
        self.evaluate(SETTLED)
        assert not self.problems, self.problems

    def open(self, path, fragment=""):
        """Loads the page anew, even if only the fragment differs."""
        loads = self.loads
        self.problems, self.requests = [], []
        self.send("Page.navigate", url=f"{path.as_uri()}?{self.serial}#{fragment}")
        while self.loads == loads:
            self.receive()
        assert not self.problems, self.problems
        self.settle()

    def each(self, selector, expression="e.textContent"):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => {expression})")

    def click(self, selector):
        """With the mouse, so the element has to be visible."""
        box = self.evaluate(f"""(() => {{
            const e = document.querySelector({json.dumps(selector)});
            e.scrollIntoView({{block: "nearest"}});
            return e.getBoundingClientRect().toJSON();
        }})()""")
        place = {"x": box["x"] + min(box["width"] / 2, 20), "y": box["y"] + box["height"] / 2}
        for kind in "mousePressed", "mouseReleased":
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)
        self.settle()

    def press(self, keys):
        for key in keys:
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, text=key if len(key) == 1 else "")
            self.send("Input.dispatchKeyEvent", type="keyUp", key=key)
            self.settle()

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))
