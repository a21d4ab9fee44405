"""The review page, in a real browser against a real server."""

import json

import pytest
from playwright.sync_api import expect

from meshmark import read

MARKUP = '<img src="x" onerror="document.title=1"><b>bold</b>'


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    settle(page)


def choose(page, name):
    page.locator("#headings .name").get_by_text(name, exact=True).click()
    expect(page.locator("#inspector h2")).to_have_text(name)


def give_file(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})


def paste(page, text):
    page.get_by_label("Paste an abstract").fill(text)
    button(page, "Suggest headings").click()
    expect(page.locator("#text")).to_be_visible()


@pytest.fixture
def review(page, server, search_file):
    """The path in the API of a review that is open in the page."""
    path = server.upload("search.jsonl", search_file)
    page.goto(f"{server.url}#/{server.get(path)['id']}")
    expect(page.locator("#text h2")).to_contain_text("Aspirin")
    settle(page)
    return path


def test_from_a_dropped_file_to_reviewed_training_data(page, server, search_file, tmp_path):
    page.goto(server.url)
    settle(page)
    dropped = page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "my search.jsonl"));
            return transfer;
        }""",
        search_file.decode(),
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#review-count")).to_have_text("0 of 3 reviewed")

    choose(page, "Aspirin")
    press(page, "r", "/")
    page.keyboard.type("hay fever")
    press(page, "Enter", "s", "h")
    page.keyboard.type("drug th")
    press(page, "Tab", "Space", "Enter")
    added = page.get_by_role("list", name="Major topics").get_by_role("listitem").last
    expect(added).to_contain_text("Rhinitis, Allergic, Seasonal/drug therapy")

    page.reload()
    expect(button(page, "Reject: Aspirin")).to_have_attribute("aria-pressed", "true")
    press(page, "d")
    expect(page.locator("#text h2")).to_contain_text("budesonide")
    expect(page.locator("#review-count")).to_have_text("1 of 3 reviewed")

    press(page, "e")
    page.get_by_label("Format").select_option("training")
    expect(page.locator("#export-all")).to_be_disabled()
    with page.expect_download() as download:
        button(page, "Download").click()
    assert download.value.suggested_filename == "my search-training.jsonl"
    download.value.save_as(tmp_path / "training.jsonl")
    [article] = read(tmp_path / "training.jsonl")
    assert article.abstract.startswith("We randomly assigned")
    assert "*Rhinitis, Allergic, Seasonal/drug therapy" in map(str, article.headings)
    names = [heading.name for heading in article.headings]
    assert "Myocardial Infarction" in names
    assert "Aspirin" not in names


def test_keys_pressed_at_once_apply_in_order(page, server, review):
    shown = page.locator("#headings .name span").all_inner_texts()
    page.evaluate(
        """() => [..."arjaku"].forEach((key) =>
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })))"""
    )
    settle(page)
    verdicts = {h["name"]: h["verdict"] for h in server.get(f"{review}/articles/0")["headings"]}
    assert [verdicts[name] for name in shown[:4]] == ["accepted", "rejected", "open", "open"]
    expect(page.locator("#inspector h2")).to_have_text(shown[3])


def test_a_double_click_signs_off_one_article(page, server, review):
    page.get_by_role("button", name="Accept the rest").dblclick(delay=100)
    settle(page)
    assert server.get(review)["reviewed"] == 1


def test_evidence_is_lit_at_the_right_place(page, server, articles):
    page.goto(server.url)
    paste(page, f"𝛽 🫀 {articles[0]['title']}\n𝛼𝛼 {articles[0]['abstract']}")
    choose(page, "Myocardial Infarction")
    assert set(page.locator("#text mark").all_inner_texts()) == {"myocardial infarction"}
    choose(page, "Aspirin")
    assert {text.lower() for text in page.locator("#text mark").all_inner_texts()} == {"aspirin"}
    expect(page.locator(".abstract")).to_have_text(f"𝛼𝛼 {articles[0]['abstract']}")
    expect(page.get_by_role("link", name="MeSH Browser")).to_have_attribute(
        "href", "https://meshb.nlm.nih.gov/record/ui?ui=D001241"
    )


def test_swapping_and_near_misses(page, review):
    choose(page, "Myocardial Infarction")
    expect(page.locator(".path").first).to_contain_text("Cardiovascular Diseases")
    button(page, "Swap in Shock, Cardiogenic").click()
    expect(button(page, "Accept: Shock, Cardiogenic")).to_have_attribute("aria-pressed", "true")
    expect(button(page, "Reject: Myocardial Infarction")).to_have_attribute("aria-pressed", "true")

    press(page, "m")
    miss = page.get_by_role("list", name="Near misses").locator(".name span").first.inner_text()
    press(page, "a")
    expect(button(page, f"Accept: {miss}")).to_have_attribute("aria-pressed", "true")


def test_least_certain_first(page, review):
    page.get_by_label("Order of articles").select_option("certainty")
    expect(page.locator("#text")).to_contain_text("no text to index")
    expect(page.locator("#articles li").first).to_contain_text("No text")
    expect(button(page, "Previous article")).to_be_disabled()


def test_chosen_headings_are_copied_as_a_query(page, review):
    press(page, "q")
    for box in page.locator("#query-headings input").all():
        box.uncheck()
    page.get_by_role("checkbox", name="Aspirin", exact=True).check()
    button(page, "Copy").click()
    expect(page.locator("#toast")).to_have_text("Query copied.")
    assert page.evaluate("navigator.clipboard.readText()") == '"Aspirin"[mh]'


def test_markup_stays_text(page, server):
    page.goto(server.url)
    record = {"title": f"Asthma {MARKUP}", "abstract": MARKUP, "journal": MARKUP}
    give_file(page, "<b>name.jsonl", (json.dumps(record) + "\n").encode() * 2)
    expect(page.locator("#review-name")).to_have_text("<b>name.jsonl")
    for place in ("#text h2", ".abstract", ".source", "#articles li:first-child"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    page.get_by_role("link", name="all reviews").click()
    expect(page.locator("#reviews")).to_contain_text("<b>name.jsonl")
    assert page.locator("b, img[src=x]").count() == 0


def test_a_bad_file_and_a_missing_review_are_explained(page, server, search_file):
    page.goto(server.url)
    give_file(page, "cut.xml", b"<PubmedArticleSet><PubmedArticle>")
    expect(page.locator("#start-error")).to_contain_text("cut.xml")
    give_file(page, "cut.jsonl", search_file + b'{"title": "Asth')
    expect(page.locator("#review-notice")).to_contain_text("Only 3 articles could be read")
    page.goto(f"{server.url}#/99999")
    expect(page.locator("#failure")).to_contain_text("There is no review 99999")


def test_a_decision_that_was_not_saved_says_so(page, review):
    page.context.set_offline(True)
    button(page, "Reject: Aspirin").click()
    expect(page.locator("#toast")).to_contain_text("Not saved")
    expect(button(page, "Reject: Aspirin")).to_have_attribute("aria-pressed", "false")


def test_a_review_is_deleted_only_once_confirmed(page, server, review):
    page.get_by_role("link", name="all reviews").click()
    for answer, status in ((lambda d: d.dismiss(), 200), (lambda d: d.accept(), 404)):
        page.once("dialog", answer)
        button(page, "Delete search.jsonl").first.click()
        settle(page)
        assert server.client.get(review).status_code == status


def test_controls_are_labelled_and_fit_a_phone(page, review):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    unnamed = page.evaluate(
        """() => [...document.querySelectorAll("button, input, select, textarea, a")]
            .filter((e) => !(e.ariaLabel || e.labels?.length || /\\w/.test(e.textContent)))
            .map((e) => e.outerHTML)"""
    )
    assert unnamed == []


def test_the_page_asks_for_the_token(page, guarded_server, token):
    page.goto(guarded_server.url)
    for attempt, shown in (("wrong", "#wrong-token"), (token, "#home")):
        page.get_by_label("Token", exact=True).fill(attempt)
        button(page, "Continue").click()
        expect(page.locator(shown)).to_be_visible()


def test_a_page_of_another_origin_cannot_start_a_review(page, server, guarded_server):
    before = server.get("/api/reviews")
    page.route("**/other", lambda route: route.fulfill(body="<p>", content_type="text/html"))
    page.goto(f"{guarded_server.url}other")
    with page.expect_navigation() as navigation:
        page.evaluate(
            """(action) => {
                document.body.innerHTML = '<form method="post" enctype="text/plain">' +
                    '<input name="Asthma in children"></form>';
                document.forms[0].action = action;
                document.forms[0].submit();
            }""",
            f"{server.url}api/uploads?name=a.txt",
        )
    assert navigation.value.status == 403
    assert server.get("/api/reviews") == before


def test_the_openapi_page_is_served_from_here(page, server):
    page.goto(f"{server.url}docs")
    expect(page.get_by_text("/api/index-batch")).to_be_visible()


def test_concepts_and_types_are_shown_judged_and_added(page, server):
    page.goto(server.url)
    paste(
        page,
        "Lecanemab in early Alzheimer disease: a case report\nWe report a case.",
    )
    choose(page, "lecanemab")
    expect(page.locator("#inspector mark").first).to_have_text("Lecanemab")
    choose(page, "Case Reports")
    press(page, "s", "r")
    for name in ("pembrolizumab", "Review"):
        press(page, "/")
        page.keyboard.type(name)
        press(page, "Enter")
    page.reload()
    types = page.get_by_role("list", name="Publication types")
    expect(types.locator(".rejected")).to_contain_text("Case Reports")
    expect(types.locator(".accepted")).to_contain_text("Review")
    expect(page.get_by_role("list", name="Supplementary concepts")).to_contain_text("pembrolizumab")
