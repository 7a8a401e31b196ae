"""Takes a picture of the viewer.

usage: screenshot.py PNG WIDTH HEIGHT FRAGMENT LOG...
"""
import sys

from browser import Browser, serve


def main(png, width, height, where, *logs):
    with Browser(int(width), int(height), scale=1.5) as page, serve("logctl", *logs) as server:
        page.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
        page.open(server.address + where)
        page.save_screenshot(png)


if __name__ == "__main__":
    main(*sys.argv[1:])
