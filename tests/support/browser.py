"""Opens a page in headless Chromium."""

import html
import json
import os
import re
import subprocess
import tempfile

from support.programs import find

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


def chromium(page, *options):
    with tempfile.TemporaryDirectory() as profile:
        command = [find("chromium"), *FLAGS, f"--user-data-dir={profile}", *options, page.as_uri()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, timeout=180)
    assert done.returncode == 0, done.stderr
    return done.stdout


def evaluate(page, script):
    """What the body of a JavaScript function returns in a copy of the page. `all` and `type` are at hand."""
    probe = f"""<script>
    const all = (selector, from = document) => [...from.querySelectorAll(selector)];
    const type = text => {{
      all("#filter")[0].value = text;
      all("#filter")[0].dispatchEvent(new Event("input"));
    }};
    document.documentElement.dataset.answer = JSON.stringify((() => {{ {script} }})());
    </script>"""
    copy = page.with_name("probe.html")
    copy.write_text(page.read_text(encoding="utf-8") + probe, encoding="utf-8")
    answer = re.search(r'<html [^>]*data-answer="([^"]*)"', chromium(copy, "--window-size=1280,900", "--dump-dom"))
    assert answer, "the script failed"
    return json.loads(html.unescape(answer[1]))
