"""JupyterLab and pages on this machine, in headless Chromium."""

import contextlib
import json
import secrets
import shutil
import subprocess
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

# The first is the quickest.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, PROGRAMS)), None)

ONLY_THIS_MACHINE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def launch(playwright):
    return playwright.chromium.launch(
        executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic", *ONLY_THIS_MACHINE]
    )


@contextlib.contextmanager
def jupyter_lab(root, scratch, theme="JupyterLab Light", height=800):
    """Yields a signed-in page and the server's address. Requests to any other address are dropped."""
    settings = {
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "apputils-extension/themes": {"theme": theme},
        "notebook-extension/tracker": {"windowingMode": "none"},
        "codemirror-extension/plugin": {"defaultConfig": {"autoClosingBrackets": False, "cursorBlinkRate": 0}},
    }
    for name, values in settings.items():
        path = Path(scratch, "settings/@jupyterlab", f"{name}.jupyterlab-settings")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    token, runtime = secrets.token_hex(), Path(scratch, "runtime")
    command = [
        "env",
        f"JUPYTER_RUNTIME_DIR={runtime}",
        "jupyter",
        "lab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
    ]
    command += [f"--IdentityProvider.token={token}", f"--LabApp.user_settings_dir={scratch}/settings"]
    command += [
        f"--LabApp.workspaces_dir={scratch}/workspaces",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    with (
        Path(scratch, "lab.log").open("w") as log,
        subprocess.Popen(command, cwd=root, stdout=log, stderr=log) as server,
    ):
        try:
            while not list(runtime.glob("jpserver-*-open.html")):
                assert server.poll() is None, Path(log.name).read_text()
                time.sleep(0.1)
            address = json.loads(next(runtime.glob("jpserver-*.json")).read_text())["url"]
            with sync_playwright() as playwright:
                page = launch(playwright).new_page(viewport={"width": 1100, "height": height}, reduced_motion="reduce")
                page.set_default_timeout(60_000)
                page.goto(f"{address}lab?token={token}")
                page.locator(".jp-Launcher").wait_for()
                try:
                    yield page, address
                finally:
                    page.screenshot(path=Path(scratch, "last.png"))
        finally:
            server.terminate()


def menu(page, title, item):
    page.locator(".lm-MenuBar-itemLabel", has_text=title).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()


def notebook_cell(page, text):
    return page.locator(".jp-CodeCell", has=page.locator(".cm-content", has_text=text)).first


def run_cell(page, cell, source=None):
    cell.locator(".cm-content").click()
    if source is not None:
        page.keyboard.press("Control+a")
        page.keyboard.insert_text(source)
    page.keyboard.press("Control+Enter")
