"""Time the app in a real browser. run.py calls this."""

import shutil
import statistics
import subprocess
import sys
import time

from playwright.sync_api import sync_playwright

import sfopt

# From a click until the page has the reply and has been painted.
TIME_CLICK = """selector => new Promise((resolve) => {
    const start = performance.now();
    const onPainted = () => setTimeout(() => resolve((performance.now() - start) / 1000));
    new MutationObserver((_, observer) => {
        if (document.body.ariaBusy === "true") return;
        observer.disconnect();
        requestAnimationFrame(onPainted);
    }).observe(document.body, { attributeFilter: ["aria-busy"] });
    document.querySelector(selector).click();
})"""
# Long enough for the page to request the previews that have scrolled into view.
SCROLL_DELAY_MS = 200
BUDGETS = ("2.7M", "3.4M", "4.2M", "5.5M", "7.3M")
FIFTEEN_SHIP_COUNTS = {
    "frigate": 3,
    "destroyer": 3,
    "light-cruiser": 3,
    "heavy-cruiser": 2,
    "battleship": 1,
    "assault-scout": 2,
    "minelayer": 1,
}
TIMED_TURN_COUNT = 4
# The slowest of five times from a zoom of the map until it has been painted.
TIME_ZOOMS = """async () => {
    const times = [];
    for (const key of "+-+-+") {
        const start = performance.now();
        document.querySelector(`[data-key="${key}"]`).click();
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
        times.push((performance.now() - start) / 1000);
    }
    return Math.max(...times);
}"""
TIME_FETCH = """async url => {
    const start = performance.now();
    await (await fetch(url)).text();
    return (performance.now() - start) / 1000;
}"""


def measure_app(get_unit, directory):
    if not (path := shutil.which("chromium")):
        print("No Chromium is installed, so the app is not timed.", file=sys.stderr)
        return
    unit = get_unit()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )
        page, start = browser.new_page(), time.perf_counter()
        command = [sys.executable, "-m", "sfopt", "app", directory, "--port", "0", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                login_url = server.stdout.readline().split()[3]
                address = login_url.partition("?")[0]
                page.goto(login_url)
                yield (
                    "The app's first page, from starting it",
                    (time.perf_counter() - start) / unit,
                    4,
                )
                for rows in (
                    measure_shipyard(page),
                    measure_large_fleet(page, address),
                    measure_play(page, address),
                ):
                    for name, seconds, target in list(rows):
                        yield name, seconds / get_unit(), target
            finally:
                server.kill()


def time_clicks(page, *selectors):
    return statistics.median(page.evaluate(TIME_CLICK, selector) for selector in selectors)


def time_edits(page):
    page.locator("#set-armor").scroll_into_view_if_needed()
    page.wait_for_timeout(SCROLL_DELAY_MS)
    page.wait_for_selector("body:not([aria-busy=true])")
    return time_clicks(
        page, *(f"[aria-label='{verb}: Armor layers']" for verb in ("Less", "More") * 5)
    )


def measure_shipyard(page):
    yield "An edit, with every preview that is on screen", time_edits(page), 0.25
    overheads = []
    for budget in BUDGETS:
        page.fill("#budget", budget)
        page.locator("#budget").blur()
        page.wait_for_selector("body[aria-busy=false]")
        start = time.perf_counter()
        sfopt.best(sfopt.Request.read({"budget": budget}))
        library_seconds = time.perf_counter() - start
        overheads.append(time_clicks(page, "#optimize") - library_seconds)
    yield "Optimizing, past the library's call", statistics.median(overheads), 0.5
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    page.wait_for_selector("[data-lazy] > summary:only-child", state="detached")
    page.wait_for_selector("body[aria-busy=false]")
    yield (
        "An edit to the last of those ships, with every list of parts open",
        time_edits(page),
        0.25,
    )


def measure_large_fleet(page, address):
    page.goto(f"{address}fleets")
    page.evaluate("document.querySelector('#more').open = true")
    for field, text in {"budget": "600M", "ships": "200", "seed": "1"}.items():
        page.fill(f"#{field}", text)
    time_clicks(page, "#generate")
    assert page.locator(".sister").count() == 200
    yield (
        "Removing a ship from a fleet of 200",
        time_clicks(page, *[".sister [aria-label^=Remove]"] * 3),
        2,
    )


def start_large_battle(page, address):
    page.goto(f"{address}play")
    for side in ("first", "second"):
        for number, (ship, count) in enumerate(FIFTEEN_SHIP_COUNTS.items(), start=1):
            page.select_option(f"#{side}-r{number}", ship)
            page.fill(f"#{side}-count-r{number}", str(count))
    page.evaluate("document.querySelector('#more').open = true")
    page.fill("#seed", "1")
    time_clicks(page, "#start")
    assert page.locator(".unit").count() == 30


def measure_play(page, address):
    start_large_battle(page, address)
    selections, orders = [], []
    while page.locator(".turn", has_text=f"Turn {TIMED_TURN_COUNT + 1} ").count() == 0:
        if page.locator(".ship-tabs").count():
            selections.append(time_clicks(page, ".ship-tabs > :last-child"))
        is_move = page.inner_text("#prompt-title") == "Move"
        if is_move:
            time_clicks(page, "#suggest")
        orders.append(time_clicks(page, "#confirm"))
        if is_move and page.inner_text("#prompt-title") == "Move":
            time_clicks(page, "#accept")
    for action, times in (("Selecting a ship", selections), ("Giving an order", orders)):
        yield f"{action} on the Play screen, with 15 ships a side", statistics.median(times), 0.3
    page.evaluate("document.querySelector('#game-menu').open = true")
    time_clicks(page, "#players-captain-expert")
    page.click("#finish")
    page.locator("#progress", has_text="expert captain").wait_for()
    yield "Zooming that map while the expert thinks, at worst", page.evaluate(TIME_ZOOMS), 0.3
    yield "Serving the Hangar while the expert thinks", page.evaluate(TIME_FETCH, "/hangar"), 0.3
    assert page.locator("body[aria-busy=true]").count()
    page.click("#stop")
