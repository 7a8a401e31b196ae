"""Times the viewer in a browser, for the benchmark.

usage: time_viewer.py LOGCTL LOG TICK...

It opens the log and goes to each tick. It prints "name value" lines.
"""
import re
import statistics
import sys
import time
from pathlib import Path

from browser import Browser, serve

# Goes to a tick, unless that is null, and gives the milliseconds until it has been painted.
SHOW = """
const [tick, done] = arguments, start = performance.now(), data = document.body.dataset;
if (tick !== null) {
  const field = document.querySelector('#tick');
  field.value = tick;
  field.dispatchEvent(new Event('change', {bubbles: true}));
}
(function look() {
  const shown = data.state === 'ready' && data.tick && (tick === null || data.tick === tick);
  requestAnimationFrame(shown ? () => setTimeout(() => done(performance.now() - start)) : look);
})();
"""


def resident_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmRSS:\s*(\d+)", status)[1])


def main(logctl, log, *ticks):
    with Browser(1280, 800) as page:
        page.get("data:text/html,A browser is already open.")
        start = time.perf_counter()
        with serve(logctl, log) as server:
            page.get(server.address)
            page.execute_async_script(SHOW, None)
            print("first_seconds", time.perf_counter() - start)
            seconds, memory = [], []
            for tick in ticks:
                seconds.append(page.execute_async_script(SHOW, tick) / 1e3)
                memory.append(resident_bytes(server))
            print("median_seconds", statistics.median(seconds))
            print("worst_seconds", max(seconds))
            print("first_bytes", memory[0])
            print("half_bytes", max(memory[:len(ticks) // 2]))
            print("most_bytes", max(memory))
            notice = page.text("#notice").replace(",", "")
            rows, thinned = re.match(r"(\d+) rows(?: · thinned to (\d+))?", notice).groups()
            print("rows", rows)
            print("drawn_rows", thinned or rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
