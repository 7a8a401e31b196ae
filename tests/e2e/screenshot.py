"""Takes a picture of a page, once it has stopped changing.

usage: screenshot.py PNG WIDTH HEIGHT page FILE
   or: screenshot.py PNG WIDTH HEIGHT view FRAGMENT LOG...
"""
import sys
import time
from pathlib import Path

from browser import Browser, serve


def settled_picture(page):
    before = None
    while (picture := page.get_screenshot_as_png()) != before:
        before = picture
        time.sleep(1)
    return picture


def main(png, width, height, kind, where, *logs):
    with Browser(int(width), int(height), scale=1.5) as page:
        page.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
        if kind == "page":
            page.get(Path(where).resolve().as_uri())
            Path(png).write_bytes(settled_picture(page))
        else:
            with serve("logctl", *logs) as server:
                page.open(server.address + where)
                Path(png).write_bytes(settled_picture(page))


if __name__ == "__main__":
    main(*sys.argv[1:])
