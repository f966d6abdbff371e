"""Pages in headless Chromium, each unchanged and under its own policy, in a frame."""

import html
import json
import os
import re
import subprocess
from urllib.parse import unquote

from support.places import program

FLAGS = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --enable-logging=stderr --dump-dom
"""
DRIVER = """<!DOCTYPE html><meta charset="utf-8"><body>%(frames)s<script>
addEventListener("load", () => {
  const drive = %(function)s;
  const results = %(inputs)s.map((input, i) => drive(frames[i].document, input));
  document.body.textContent = `RESULTS ${encodeURIComponent(JSON.stringify(results))} END`;
});
</script>"""
FRAME = '<iframe width="1300" height="800" srcdoc="%s"></iframe>'


def in_browser(function, visits, folder):
    """What `function(document, input)`, in JavaScript, gives for each (page, input).

    Nothing may reach the console, where errors and breaches of a page's policy go.
    """
    driver = folder / "driver.html"
    parts = {
        "frames": "".join(FRAME % html.escape(page) for page, _ in visits),
        "function": function,
        "inputs": json.dumps([each for _, each in visits]).replace("<", "\\u003c"),
    }
    driver.write_text(DRIVER % parts, encoding="utf-8")
    command = [program("chromium"), *FLAGS.split(), f"--user-data-dir={folder / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    done = subprocess.run(
        [*command, driver.as_uri()], capture_output=True, encoding="utf-8", timeout=120, check=True
    )
    console = re.findall(".*:CONSOLE.*", done.stderr)
    assert not console, console
    return json.loads(unquote(re.search(r"RESULTS (\S*) END", done.stdout)[1]))
