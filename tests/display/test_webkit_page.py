"""The page's equations in WebKit, which is Safari's engine. WebDriver is plain JSON over HTTP."""

import json
import os
import signal
import socket
import subprocess
import time
import urllib.request

import pytest
from pages import page_of

# A product of x1 with itself has a subscript for each of its two sides.
FORMULA = (
    "z = theta*x1^(1/3) + 1e-8/(x1*x1); y_hat = sigmoid(z); L = (y_hat - 1)^2",
    "theta=0.5 x1=8",
)
HAS_STARTED = "return Boolean(document.getElementById('counter')?.textContent)"
# Goes through every step, and notes each part of an equation that is not where it belongs.
MISPLACED = """
const [faults, seen] = [[], new Set()];
const panel = document.getElementById("step");
for (let step = 0; step < Number(document.getElementById("scrubber").max); step++) {
  document.getElementById("next").click();
  const fault = (what) => faults.push(`step ${step + 1}: ${what}`);
  if (panel.scrollWidth > panel.clientWidth) fault("too wide");
  if (panel.scrollHeight > panel.clientHeight) fault("too tall");
  for (const part of panel.querySelectorAll("mfrac, msup, msub")) {
    const [first, second] = [...part.children].map((each) => each.getBoundingClientRect());
    const middle = (box) => (box.top + box.bottom) / 2;
    const isBeside = second.left >= first.right - 2;
    const isPlaced = {
      mfrac: second.top >= first.bottom - 1,
      msup: isBeside && middle(second) < middle(first),
      msub: isBeside && middle(second) > middle(first),
    }[part.localName];
    if (!isPlaced || !first.width || !second.width) fault(`${part.localName} ${part.textContent}`);
    seen.add(part.localName);
  }
}
return [faults, [...seen].sort()];
"""


@pytest.fixture(scope="module")
def webkit(installed):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [
        installed("xvfb-run"),
        "-a",
        "-s",
        "-screen 0 1400x900x24",
        installed("WebKitWebDriver"),
        f"--port={port}",
    ]
    driver = subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path, **body):
        url, data = f"http://127.0.0.1:{port}/session{path}", json.dumps(body).encode()
        with direct.open(url, data if body else None, timeout=60) as answer:
            return json.load(answer)["value"]

    try:
        for _ in range(200):
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        session = ask("", capabilities={"alwaysMatch": {}})["sessionId"]
        ask(f"/{session}/window/rect", width=1280, height=760)
        yield lambda path, **body: ask(f"/{session}/{path}", **body)
    finally:
        os.killpg(driver.pid, signal.SIGTERM)
        driver.wait()


@pytest.mark.parametrize("fragment", ["", "#step=0&forward-from=x1&present"])
def test_fractions_powers_and_subscripts_are_laid_out(webkit, tmp_path, fragment):
    webkit("url", url=page_of(*FORMULA).save(tmp_path / "page.html").as_uri() + fragment)
    for _ in range(100):  # the driver may answer before the page's script has run
        if webkit("execute/sync", script=HAS_STARTED, args=[]):
            break
        time.sleep(0.1)
    assert webkit("execute/sync", script=MISPLACED, args=[]) == [[], ["mfrac", "msub", "msup"]]
