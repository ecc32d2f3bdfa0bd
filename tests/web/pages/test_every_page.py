"""Every page passes axe-core and fits the screen, with long words and right-to-left text."""

from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.web.pages.browser import count, settle, upload

pytestmark = pytest.mark.needs("chromium")

LONG = "donaudampfschifffahrt" * 12
FILES = [
    upload(f"{LONG[:150]}.txt", f"{LONG} {LONG} the mill and the wheel\n" * 20),
    upload("كتاب.txt", "يولد جميع الناس أحرارًا. כל בני אדם נולדו בני חורין. 人人生而自由\n" * 20),
    upload("broken.pdf", b"%PDF-1.7\nnot really"),
]

screens = pytest.mark.parametrize(
    "screen",
    [
        {"viewport": {"width": 1280, "height": 800}, "color_scheme": "light"},
        {"viewport": {"width": 340, "height": 700}, "color_scheme": "dark"},
    ],
    ids=["wide and light", "narrow and dark"],
)


def faults_of(page):
    """What is wrong with the page once everything folded away is open."""
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    faults = [
        f"{violation['id']} at {[node['target'] for node in violation['nodes'][:3]]}"
        for violation in Axe().run(page).response["violations"]
    ]
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append("wider than the screen")
    return [f"{page.url}: {fault}" for fault in faults]


def faults_at(page, address):
    page.goto(address)
    settle(page)
    return faults_of(page)


@pytest.mark.thorough
def test_the_check_notices_a_missing_label_and_an_overflow(page):
    page.goto("/jobs")
    page.evaluate("""document.querySelector("main").innerHTML += '<input style="width: 200vw">'""")
    assert [fault.split(": ")[1][:5] for fault in faults_of(page)] == ["label", "wider"]


@screens
@pytest.mark.thorough
def test_the_form_and_every_view_of_a_job(open_page, screen):
    page = open_page(**screen)
    page.goto("/")
    page.set_input_files("#files", FILES)
    page.fill("#n", "0")
    page.get_by_role("button", name="Count", exact=True).click()
    page.get_by_role("alert").wait_for()
    faults = faults_of(page)
    page.fill("#n", "2")
    job = count(page)
    page.goto(f"{job}/timing")
    settle(page)
    with page.expect_navigation():
        page.get_by_role("button", name="Measure the curve").click()

    # One address of each path that the tabs, their own menus and the words lead to.
    addresses, seen = [job, "/jobs", "/nowhere"], {urlsplit(job).path}
    for address in addresses:
        faults += faults_at(page, address)
        links = page.locator("main nav a, .job-actions a, a.word")
        for link in links.evaluate_all("links => links.map(link => link.href)"):
            if urlsplit(link).path not in seen:
                seen.add(urlsplit(link).path)
                addresses.append(link)
    assert {f"{job}/{view}" for view in ("timing", "how", "documents", "rerun")} < set(addresses)
    assert not faults


@screens
@pytest.mark.thorough
def test_a_running_crawl_and_its_report(open_page, screen, endless_site):
    page = open_page(**screen)
    page.goto("/")
    page.fill("#url", endless_site)
    page.get_by_text("Crawling", exact=True).click()
    page.get_by_label("Delay").fill("0.2")
    page.get_by_label("Keywords").fill("onward")
    page.get_by_role("button", name="Count", exact=True).click()
    page.locator(".working .detail", has_text="pages").wait_for()
    faults = faults_of(page)
    page.get_by_role("button", name="Cancel").click()
    report = page.get_by_role("link", name="Crawl", exact=True).get_attribute("href")
    assert not faults + faults_at(page, report)
