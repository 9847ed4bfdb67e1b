"""The event loop on which fsspec runs aiohttp, for the web and for object storage."""

from asyncio import AbstractEventLoop
from typing import Any

from fsspec.asyn import get_loop


def quiet_loop() -> AbstractEventLoop:
    loop: AbstractEventLoop = get_loop()
    if loop.get_exception_handler() is None:
        loop.set_exception_handler(_unless_about_a_connection)
    return loop


def _unless_about_a_connection(loop: AbstractEventLoop, context: dict[str, Any]) -> None:
    """A dropped connection is tried again or reported, so aiohttp need not log it, with its URL."""
    modules = {type(value).__module__.partition(".")[0] for value in context.values()}
    if "aiohttp" not in modules and not isinstance(context.get("exception"), OSError):
        loop.default_exception_handler(context)
