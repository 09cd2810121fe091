"""Chromium, and what a person does in it."""

import json
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from selenium.webdriver import ActionChains, Chrome, ChromeOptions, ChromeService, Keys

PATIENCE = 60  # seconds

# Each visible text's contrast with what is behind it, by WCAG's formula.
CONTRASTS = """
const channels = colour => colour.match(/[\\d.]+/g).map(Number);
const linear = c => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
const behind = e => {
    const colour = channels(getComputedStyle(e).backgroundColor);
    return colour[3] === 0 ? behind(e.parentElement) : colour;
};
return [...document.body.querySelectorAll("*")]
    .filter(e => e.checkVisibility())
    .filter(e => "placeholder" in e || [...e.childNodes].some(n => n.data?.trim()))
    .map(e => {
        const ink = light(channels(getComputedStyle(e).color)), paper = light(behind(e));
        return [Math.max(ink / paper, paper / ink), ink > paper, e.outerHTML.slice(0, 80)];
    });
"""


def program(name: str) -> str:
    path = shutil.which(name)
    assert path, f"{name} is missing: run scripts/install-packages.sh browser"
    return path


class Browser:
    def __init__(self) -> None:
        options = ChromeOptions()
        options.binary_location = program("chromium")
        for flag in ("headless=new", "disable-gpu", "disable-dev-shm-usage", "no-proxy-server"):
            options.add_argument(f"--{flag}")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")  # as root it does not start otherwise
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        # Given the driver's path, Selenium downloads nothing.
        with patch.dict(os.environ, no_proxy="localhost,127.0.0.1"):
            self.driver = Chrome(options, ChromeService(program("chromedriver")))

    def close(self) -> None:
        self.driver.quit()

    def devtools(self, command: str, **parameters: Any) -> Any:
        return self.driver.execute_cdp_cmd(command, parameters)

    def run(self, script: str, *arguments: Any) -> Any:
        return self.driver.execute_script(script, *arguments)

    def emulate(self, width: int = 1200, height: int = 800, scheme: str = "light") -> None:
        self.devtools(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=width < 600,
        )
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.devtools("Emulation.setEmulatedMedia", features=features)

    # ---- Looking

    def texts(self, selector: str) -> list[str]:
        """Of the elements that can be seen."""
        return list(
            self.run(
                "return [...document.querySelectorAll(arguments[0])]"
                ".filter(e => e.checkVisibility()).map(e => e.textContent)",
                selector,
            )
        )

    def until(self, condition: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + PATIENCE
        while not (outcome := condition()):
            assert time.monotonic() < deadline, self.run("return document.body.innerText")
            time.sleep(0.03)
        return outcome

    def see(self, selector: str, part: str = "") -> str:
        """Waits for such an element to show that text, and returns all of its text."""
        return str(self.until(lambda: [text for text in self.texts(selector) if part in text])[0])

    def value(self, selector: str) -> Any:
        return self.run("return document.querySelector(arguments[0]).value", selector)

    def has_focus(self, selector: str) -> bool:
        return bool(self.run("return document.activeElement.matches(arguments[0])", selector))

    def requests(self) -> list[str]:
        """The URLs asked for since the last call."""
        events = (json.loads(e["message"])["message"] for e in self.driver.get_log("performance"))
        sent = (e["params"] for e in events if e["method"] == "Network.requestWillBeSent")
        return [params["request"]["url"] for params in sent]

    def complaints(self) -> list[str]:
        """What the console has had since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    # ---- Doing

    def click(self, selector: str) -> None:
        self.see(selector)
        element = self.driver.find_element("css selector", selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)  # clear of sticky bars
        element.click()

    def press(self, *keys: str) -> None:
        ActionChains(self.driver).send_keys(*keys).perform()

    def enter(self, selector: str, text: str) -> None:
        self.click(selector)
        self.run("document.activeElement.select()")
        self.devtools("Input.insertText", text=text)
        self.press(Keys.ENTER)

    def go(self, view: str) -> None:
        self.click(f"nav a[href='#{view}']")
        self.see(f"nav a[href='#{view}'][aria-current]")

    def tab_to(self, selector: str) -> None:
        for _ in range(40):
            self.press(Keys.TAB)
            if self.has_focus(selector):
                ring = self.run("return getComputedStyle(document.activeElement).outline")
                assert "solid" in ring and "2px" in ring
                return
        raise AssertionError(f"Tab never reaches {selector}")

    def drop(self, *paths: Path) -> None:
        """As from a file manager: the browser makes the events, and reads the files."""
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            self.devtools("Input.dispatchDragEvent", type=step, x=150, y=200, data=data)

    def confirm(self, agree: bool) -> str:
        question = self.driver.switch_to.alert
        text = question.text
        (question.accept if agree else question.dismiss)()
        return str(text)
