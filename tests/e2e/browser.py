"""The viewer in headless Chromium, for its tests, its benchmark and the manual's pictures."""
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage"]
PATIENCE_SECONDS = 20


@contextmanager
def serve(logctl, *args, cwd=None):
    """Runs `logctl view`, and gives the process with its `address`."""
    with subprocess.Popen([logctl, "view", *map(str, args)], cwd=cwd, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())
            assert address, "logctl view printed no address"
            server.address = address[0]
            yield server
        finally:
            server.terminate()


def until(read, expected=True):
    """The page answers in its own time, so this waits for `read` to give what is expected."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.01)
    assert found == expected, f"expected {expected!r}, found {found!r}"


class Browser(webdriver.Chrome):
    def __init__(self, width=1024, height=768, scale=1):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or ""
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)
        self.resize(width, height, scale)

    def resize(self, width, height, scale=1):
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": scale, "mobile": False})

    def open(self, address, state="ready"):
        self.get(address)
        self.settle()
        assert state in (None, self.data("state")), self.text("#error")

    def settle(self):
        """Waits until the page has all that it asked for."""
        self.execute_async_script("""
            const [done] = arguments, data = document.body.dataset;
            (function look() {
                if (data.state === 'loading' || data.tasks) setTimeout(look, 2); else done();
            })()""")

    def choose(self, selector, value):
        """Sets a menu or a field, without the time that typing takes."""
        self.execute_script("""
            const field = document.querySelector(arguments[0]);
            field.value = arguments[1];
            field.dispatchEvent(new Event('change'))""", selector, str(value))
        self.settle()

    def data(self, name):
        return self.execute_script("return document.body.dataset[arguments[0]]", name)

    def find(self, selector):
        return self.find_element("css selector", selector)

    def text(self, selector):
        return self.execute_script(
            "return document.querySelector(arguments[0]).textContent", selector)

    def shows(self, selector, text):
        """Waits until the element is visible and has the text in it."""
        until(lambda: text if text in (found := self.find(selector).text) else found, text)

    def table(self, selector):
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0] + ' tr')]"
            ".map(row => [...row.cells].map(cell => cell.textContent))", selector)

    def type(self, selector, text):
        """Replaces a field's text, and presses Enter."""
        keys = webdriver.Keys
        self.find(selector).send_keys(keys.CONTROL, "a", keys.NULL, keys.DELETE, str(text),
                                      keys.ENTER)

    def press(self, key):
        self.execute_script("document.activeElement.blur()")
        webdriver.ActionChains(self, duration=0).send_keys(key).perform()

    def click_at(self, selector, x, y):
        """In pixels from the element's centre."""
        webdriver.ActionChains(self, duration=0).move_to_element_with_offset(
            self.find(selector), x, y).click().perform()

    def is_at(self, tick):
        until(lambda: (self.data("tick"), self.data("state")), (str(tick), "ready"))
