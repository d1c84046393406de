"""Drives headless Chromium through its DevTools pipe, which opens no socket."""

import base64
import itertools
import json
import os
import select
import subprocess
import tempfile

from support.programs import find

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-back-forward-cache",
    "--hide-scrollbars",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
KEYS = {"Tab": (9, ""), "Enter": (13, "\r"), "Escape": (27, ""), "/": (191, "/")}
HELPERS = """
const all = (selector, from = document) => [...from.querySelectorAll(selector)];
const text = element => element.textContent.trim().replace(/\\s+/g, " ");
const drawn = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
"""


class Browser:
    def __enter__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command = [find("chromium"), *FLAGS, f"--user-data-dir={self.profile.name}", "about:blank"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        # Chromium reads from descriptor 3 and writes to 4.
        self.process = subprocess.Popen(["sh", "-c", '"$@" 3<&0 4>&1 >&2', "sh", *command], bufsize=0, **pipes)
        self.ids, self.unread, self.events, self.session = itertools.count(1), b"", [], {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log"):
            self.send(f"{domain}.enable")
        return self

    def __exit__(self, *_error):
        self.process.stdin.close()  # which ends Chromium
        self.process.wait(60)
        self.process.stdout.close()
        self.profile.cleanup()

    def _receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "Chromium does not answer"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, _end, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method, **parameters):
        number = next(self.ids)
        request = {"id": number, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        answer = next(message for message in iter(self._receive, None) if message.get("id") == number)
        assert "error" not in answer, answer
        return answer["result"]

    def _load(self, method, **parameters):
        self.events.clear()
        self.send(method, **parameters)
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self._receive()

    def open(self, path, fragment="", width=1280, height=900, dark=False, media="screen"):
        self._load("Page.navigate", url="about:blank")
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.send("Emulation.setEmulatedMedia", media=media, features=[scheme])
        self._load("Page.navigate", url=path.as_uri() + fragment)
        self.evaluate("drawn()")
        return self

    def errors(self):
        """What the page threw, or its security policy blocked."""
        return [event for event in self.events if event["method"] in ("Runtime.exceptionThrown", "Log.entryAdded")]

    def evaluate(self, expression):
        """The value of a JavaScript expression, which can use HELPERS."""
        script = f"(async () => {{ {HELPERS} return {expression}; }})()"
        answer = self.send("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        """Of the elements that are not hidden."""
        return self.evaluate(f"all({json.dumps(selector)}).filter(each => each.checkVisibility()).map(text)")

    def rows(self, selector):
        visible = f"all({json.dumps(selector)}).filter(row => row.checkVisibility())"
        return self.evaluate(f"{visible}.map(row => [...row.cells].map(text))")

    def click(self, selector):
        element = f"all({json.dumps(selector)})[0]"
        self.evaluate(f"({element}.scrollIntoView({{block: 'center'}}), drawn())")
        box = self.evaluate(f"{element}.getClientRects()[0].toJSON()")
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)
        self.evaluate("drawn()")

    def press(self, key):
        code, text = KEYS[key]
        self.send("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, text=text)
        self.send("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def type(self, text):
        """Over what is in the filter."""
        self.evaluate("(all('#filter')[0].focus(), all('#filter')[0].select())")
        self.send("Input.insertText", text=text)

    def filter(self, text):
        """Gives the hosts that are left."""
        self.type(text)
        return self.texts("article h2")

    def back(self):
        self.evaluate("new Promise(done => (addEventListener('hashchange', () => setTimeout(done)), history.back()))")

    def leave_and_return(self):
        history = self.send("Page.getNavigationHistory")
        self._load("Page.navigate", url="about:blank")
        self._load("Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"]]["id"])

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))
