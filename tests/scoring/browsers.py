"""Headless Chromium and Firefox, driven by Selenium through the drivers on the path, with no use of the network."""

import os
import shutil

import pytest

_CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
    "--autoplay-policy=no-user-gesture-required",
    "--mute-audio",
)
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "media.gmp-manager.updateEnabled": False,
    "media.autoplay.default": 0,
    "media.volume_scale": "0.0",
    "dom.ipc.processPrelaunch.enabled": False,
}


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def launch(name):
    webdriver = pytest.importorskip("selenium.webdriver", reason="selenium is not installed")
    if name == "chromium":
        options = webdriver.ChromeOptions()
        options.binary_location = _program("chromium")
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for flag in (*_CHROMIUM_FLAGS, *(["--no-sandbox"] if as_root else [])):
            options.add_argument(flag)
        return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("-headless")
    for preference, value in _FIREFOX_PREFERENCES.items():
        options.set_preference(preference, value)
    environment = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # Lets the preference for its server apply.
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver"), env=environment))
