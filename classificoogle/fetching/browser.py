"""The system's Chromium, started so that it has no network of its own."""

import asyncio
import logging
import os
import shlex
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.client import user_agent
from classificoogle.runtime import settings
from classificoogle.runtime.processes import scratch_folder

if TYPE_CHECKING:
    from playwright.async_api import Browser as Chromium
    from playwright.async_api import BrowserType, Page

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_TABS = 4
# No process may take more than 2 GiB. And Chromium heeds only one list of features, so ours join
# Playwright's: an address bar that nobody sees would cost more than the page.
_PREAMBLE = """
ulimit -d 2097152
for argument; do
  case $argument in --disable-features=*)
    argument=$argument,InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup;;
  esac
  shift; set -- "$@" "$argument"
done
"""
_ARGUMENTS = (
    # Chromium connects only to what its resolver gives it, even where a URL spells an address.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    # WebRTC's datagrams alone go round the resolver.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
    "--js-flags=--max-old-space-size=512",
)
# A Linux network namespace with no interface that is up. In it the user is never root, under whom
# Chromium refuses to use its sandbox.
_UNSHARE = ("unshare", "--net", "--map-user=65534", "--map-group=65534")
# What stands before the command, and whether the sandbox is on. The first that starts is used:
# macOS and Ubuntu allow no such namespace, and Docker by default allows no sandbox either.
_CONFINEMENTS = ((_UNSHARE, True), ((), True), ((), False))

_log = logging.getLogger(__name__)


class NoBrowserError(ClassificoogleError):
    """No fault of one page: a run cannot go on."""

    def __init__(self, message: str) -> None:
        super().__init__("no_browser", message)


def find_chromium() -> str:
    """Its path. Raises `no_browser` if rendering lacks that or Playwright."""
    if find_spec("playwright") is None:
        raise NoBrowserError('Rendering needs an extra: pip install "classificoogle[render]".')
    chosen = settings.setting("CHROMIUM")
    if path := next(filter(None, map(shutil.which, [chosen] if chosen else _NAMES)), None):
        return str(Path(path).absolute())
    raise NoBrowserError(
        f"{settings.PREFIX}CHROMIUM names {chosen}, which is not a program."
        if chosen
        else "Rendering needs Chromium or Chrome. Install one, as with `apt install chromium`, or "
        f"name its program in {settings.PREFIX}CHROMIUM."
    )


class Browser:
    """It starts with the first tab, and again if it has crashed. If this process is killed, its
    pipe closes, and that ends Playwright and Chromium."""

    def __init__(self) -> None:
        self._program = find_chromium()
        self._chromium: Chromium | None = None
        self._resources = AsyncExitStack()
        self._starting = asyncio.Lock()
        self._tabs = asyncio.Semaphore(_TABS)

    async def close(self) -> None:
        self._chromium = None
        await self._resources.aclose()

    @asynccontextmanager
    async def tab(self) -> AsyncIterator["Page"]:
        """Waits for its turn. It shares no process, cookie or storage with another."""
        from playwright.async_api import Error

        async with self._tabs:
            # Shielded, since the one who happens to start the browser may give up meanwhile.
            opening = asyncio.ensure_future(self._open())
            try:
                yield await asyncio.shield(opening)
            finally:
                with suppress(Error):
                    await (await opening).context.close()

    async def _open(self) -> "Page":
        async with self._starting:
            if not (self._chromium and self._chromium.is_connected()):
                await self.close()
                self._chromium = await self._start()
        context = await self._chromium.new_context(
            user_agent=user_agent(), accept_downloads=False, service_workers="block"
        )
        return await context.new_page()

    async def _start(self) -> "Chromium":
        from playwright.async_api import Error, async_playwright

        folder = self._resources.enter_context(scratch_folder())
        playwright = await self._resources.enter_async_context(async_playwright())
        for prefix, has_sandbox in _CONFINEMENTS:
            try:
                chromium = await self._launch(playwright.chromium, folder, prefix, has_sandbox)
            except Error as error:
                reason = error.message.partition("\n")[0]
                continue
            if not has_sandbox:
                _log.warning("Chromium's sandbox cannot run here, so pages are opened without it.")
            return chromium
        raise NoBrowserError(f"{self._program} does not start: {reason}")

    async def _launch(
        self, launcher: "BrowserType", folder: Path, prefix: tuple[str, ...], has_sandbox: bool
    ) -> "Chromium":
        command = shlex.join([*prefix, self._program])
        script = _script(folder / "start", f'{_PREAMBLE}exec {command} "$@"')
        # Chromium hands links such as mailto: to these, so it finds ones that do nothing.
        for opener in ("xdg-open", "xdg-email"):
            _script(folder / opener, "")
        path = f"{folder}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        return await launcher.launch(
            executable_path=script,
            chromium_sandbox=has_sandbox,
            args=_ARGUMENTS,
            ignore_default_args=["--disable-popup-blocking"],
            # Without our secrets, and without the desktop's session.
            env={"PATH": path, "HOME": str(folder)},
        )


def _script(path: Path, commands: str) -> Path:
    path.write_text(f"#!/bin/sh\n{commands}\n")
    path.chmod(0o700)
    return path
