"""The main job and the scripts, in Chromium through gunicorn."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.web.pages.browser import count, settle, upload

pytestmark = pytest.mark.needs("chromium")

TEXT = "the mill and the wheel and the café\n" * 1000


def drop(page, path):
    mouse = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": step, "x": 20, "y": 300, "data": data})


def test_upload_read_the_counts_and_the_timing_and_download(page):
    page.goto("/")
    page.get_by_label("Drop files here").set_input_files(upload("книга.txt", TEXT))
    page.get_by_label("N", exact=True).fill("3")
    count(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("книга.txt")
    expect(page.locator(".words tbody tr").first).to_contain_text("the 3,000")
    expect(page.locator(".chart .point")).to_have_count(5)

    with page.expect_download() as download:
        page.get_by_text("Download FileForOutput.txt").click()
    assert download.value.suggested_filename == "FileForOutput.txt"
    assert download.value.path().read_text(encoding="utf-8") == (
        "Total words: 8000\nDistinct words: 5\n\n"
        "the\t3000\nand\t2000\ncafé\t1000\nmill\t1000\nwheel\t1000\n"
    )

    page.get_by_role("link", name="Timing", exact=True).click()
    expect(page.get_by_text("Both sides gave equal counts.")).to_be_visible()
    expect(page.get_by_text("Multithread, N = 3")).to_be_visible()
    page.get_by_role("button", name="Measure the curve").click()
    expect(page.get_by_label("Chart: Speed-up by").locator(".point")).to_have_count(3)


@pytest.mark.thorough
def test_the_race_plays_unless_motion_is_reduced(page, open_page):
    page.goto("/")
    page.fill("#text", "the mill and the wheel " * 100)
    address = f"{count(page)}/timing"
    page.goto(address)
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.get_by_label("Moment of the race").fill("0")
    expect(page.locator(".runner.finished")).to_have_count(0)
    expect(page.locator(".clock").first).to_have_text(re.compile(r"^0\.?0* ms$"))
    page.get_by_label("Moment of the race").fill("1")
    expect(page.locator(".runner.finished")).to_have_count(2)

    calm = open_page(reduced_motion="reduce")
    calm.goto(address)
    expect(calm.get_by_text("Recorded, and slowed down")).to_be_visible()
    assert calm.locator(".race button").inner_text() == "Play"
    assert calm.locator(".runner.finished").count() == 2


@pytest.mark.thorough
def test_the_whole_job_works_by_keyboard_without_javascript(open_page):
    page = open_page(java_script_enabled=False)

    def tab_to(target):
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.and_(page.locator(":focus")).count():
                return
        pytest.fail(f"Tab never reached {target}")

    page.goto("/")
    tab_to(page.get_by_label("Or paste text"))
    page.keyboard.type("mill wheel mill")
    tab_to(page.get_by_label("N", exact=True))
    page.keyboard.press("Enter")
    expect(page.locator(".words .word")).to_have_text(["mill", "wheel"])
    expect(page.locator(".chart")).to_be_hidden()
    tab_to(page.get_by_role("searchbox"))
    page.keyboard.type("whe\n")
    expect(page.locator(".words .word")).to_have_text(["wheel"])


def test_a_dropped_file_and_folder_survive_a_refusal(page, tmp_path):
    (tmp_path / "notes" / "deep").mkdir(parents=True)
    for name in ("a.txt", "notes/deep/b.txt"):
        (tmp_path / name).write_text("one two")
    page.goto("/")
    drop(page, tmp_path / "a.txt")
    drop(page, tmp_path / "notes")
    expect(page.locator("#chosen bdi")).to_have_text(["a.txt", "notes/deep/b.txt"])
    page.get_by_label("N", exact=True).fill("abc")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("N is 'abc'")
    expect(page.locator("#n")).to_have_attribute("aria-invalid", "true")

    page.get_by_label("N", exact=True).fill("2")
    count(page)
    expect(page.locator(".figures dd")).to_have_text(["4", "2", "2"])


def test_the_form_stays_short_for_files_and_count_stays_in_sight(page):
    page.goto("/")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    page.set_input_files("#files", [upload(f"{number}.csv", "a,b") for number in range(30)])
    expect(page.locator("#chosen li")).to_have_count(30)
    assert page.locator("#count :is(input, select, textarea):visible").count() <= 25
    for width in (1280, 340):
        page.set_viewport_size({"width": width, "height": 600})
        expect(page.get_by_role("button", name="Count", exact=True)).to_be_in_viewport(ratio=1)

    page.get_by_role("button", name="Crawl a saved site").click()
    expect(page.get_by_label("Saved site")).to_be_focused()


@pytest.mark.thorough
def test_the_timings_arrive_on_the_first_page_without_a_reload(page):
    page.goto("/")
    page.get_by_role("button", name="10 MiB").click()
    page.get_by_role("searchbox").fill("typed meanwhile")
    expect(page.locator(".times dd").last).to_contain_text("×")
    expect(page.get_by_role("searchbox")).to_have_value("typed meanwhile")


def test_picking_and_dropping_add_each_file_once_and_one_can_be_removed(page, tmp_path):
    (tmp_path / "other").mkdir()
    for name, text in {"a.txt": "one", "other/a.txt": "two", "b.txt": "b", "c.txt": "c"}.items():
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (0, 0))
    page.goto("/")
    for name in ("a.txt", "a.txt", "other/a.txt", "other", "b.txt"):
        drop(page, tmp_path / name)
    expect(page.locator("#chosen bdi")).to_have_text(["a.txt", "other/a.txt", "b.txt"])
    page.set_input_files("#files", [tmp_path / "c.txt", tmp_path / "a.txt"])
    expect(page.locator("#chosen bdi")).to_have_text(["other/a.txt", "b.txt", "c.txt", "a.txt"])
    page.get_by_role("button", name="Remove b.txt").click()
    count(page)
    expect(page.locator(".words .word")).to_have_text(["c", "one", "two"])
    expect(page.locator(".figures dd").first).to_have_text("3")


def test_a_file_saved_after_it_was_picked_is_named_and_can_be_picked_again(page, tmp_path):
    (path := tmp_path / "draft.txt").write_text("old")
    os.utime(path, (1e9, 1e9))
    page.goto("/")
    page.set_input_files("#files", path)
    page.wait_for_function("() => document.querySelector('#files').files[0]?.size")
    path.write_text("newer")
    page.get_by_role("button", name="Count", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("draft.txt was changed")
    page.set_input_files("#files", path)
    count(page)
    expect(page.locator(".words .word")).to_have_text(["newer"])


@pytest.mark.thorough
def test_a_form_that_is_no_longer_signed_in_offers_to_sign_in_and_keeps_its_files(
    browser, start_server
):
    server = start_server(access_token="sesame")
    with browser.new_context(base_url=server.url) as context:

        def sign_in(tab):
            tab.get_by_label("Access token").fill("sesame")
            tab.get_by_role("button", name="Sign in").click()
            tab.get_by_role("button", name="Sign out").wait_for()

        page, other = context.new_page(), context.new_page()
        page.goto("/")
        sign_in(page)
        page.set_input_files("#files", upload("a.txt", "kept"))
        other.goto("/jobs")
        other.get_by_role("button", name="Sign out").click()
        other.get_by_label("Access token").wait_for()

        page.get_by_role("button", name="Count", exact=True).click()
        with context.expect_page() as opened:
            page.get_by_role("link", name="Sign in in a new tab").click()
        sign_in(opened.value)
        count(page)
        expect(page.locator(".words .word")).to_have_text(["kept"])


@pytest.mark.thorough
def test_an_upload_shows_its_progress_and_can_be_stopped(page):
    page.goto("/")
    network = page.context.new_cdp_session(page)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 200_000}
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slow)
    page.set_input_files("#files", upload("long.txt", TEXT * 300))
    page.get_by_role("button", name="Count", exact=True).click()
    page.wait_for_function("() => document.querySelector('#sending progress').value > 0")
    with page.expect_event("dialog") as warning:
        page.evaluate("() => { setTimeout(() => location.assign('/jobs')) }")
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#sending")).to_be_hidden()
    page.goto("/jobs")
    expect(page.get_by_text("There are no jobs here.")).to_be_visible()


def test_a_file_past_the_limit_is_refused_before_it_is_sent(page, tmp_path):
    with open(tmp_path / "huge.txt", "wb") as file:
        file.truncate((2 << 30) + 1)
    page.goto("/")
    requests = []
    page.on("request", lambda request: requests.append(request.method))
    page.set_input_files("#files", tmp_path / "huge.txt")
    page.get_by_role("button", name="Count", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("2 GiB (LEXMILL_MAX_UPLOAD)")
    assert "POST" not in requests


@pytest.mark.thorough
def test_a_running_job_shows_live_progress_and_can_be_cancelled(page, endless_site):
    page.goto("/")
    page.get_by_label("Or crawl a site").fill(endless_site)
    page.get_by_text("Crawling", exact=True).click()
    page.get_by_label("Delay").fill("0.2")
    page.get_by_role("button", name="Count", exact=True).click()
    detail = page.locator(".working .detail")
    expect(detail).to_contain_text("pages")
    expect(detail).not_to_have_text(detail.inner_text())
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".words .word")).to_have_text(["onward"])


@pytest.mark.thorough
def test_a_chart_keeps_words_as_text_links_them_and_saves_an_image(page):
    words = ["007", "<b>x</b>", "a&amp;b", "--map"]
    page.goto("/")
    page.get_by_label("Or paste text").fill(
        " ".join(f"{w} " * (4 - i) for i, w in enumerate(words))
    )
    page.get_by_text("Words and phrases").click()
    page.get_by_label("Word rule").select_option("whitespace")
    address = count(page)
    settle(page)
    assert [x.strip("\u2068\u2069") for x in page.locator(".ytick").all_text_contents()] == words

    with page.expect_download() as download:
        page.get_by_role("button", name="Save image").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")

    for part in (".ytick text", ".point"):
        page.goto(address)
        settle(page)
        link = page.get_by_role("link", name="a&amp;b").evaluate("link => link.href")
        # Plotly takes the pointer's events on a layer above the bars.
        page.locator(part).nth(2).click(force=True)
        expect(page).to_have_url(link)


@pytest.mark.thorough
def test_filters_offer_stop_lists_by_name_and_refuse_a_list_too_long_for_an_address(page):
    page.goto("/")
    page.get_by_label("Or paste text").fill("die Mühle und das Rad")
    count(page)
    page.locator("summary", has_text="Filters").click()
    page.get_by_label("Stop words").select_option(label="German (de)")
    page.get_by_role("button", name="Apply filters").click()
    expect(page.locator(".words .word")).to_have_text(["mühle", "rad"])
    expect(page.get_by_label("Stop words")).to_have_value("de")

    address = page.url
    page.locator("summary", has_text="Filters").click()
    page.get_by_label("Words to ignore").fill("mühle\n" * 1000)
    page.get_by_role("button", name="Apply filters").click()
    assert "Rerun" in page.get_by_label("Words to ignore").evaluate("x => x.validationMessage")
    assert page.url == address
