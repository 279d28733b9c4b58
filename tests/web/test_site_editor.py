"""The site editor, in real Chromium."""

import re

from playwright.sync_api import expect

from streamspider.news.sites import site_text
from streamspider.news.web import picking
from tests.support.waiting import wait_for
from tests.web.serving import dashboard
from tests.web.test_pages import fill, follow, press, row

WRITERS = {
    "world": ["Ann Lee", "Bo Chen", "Cy Dunn"],
    "sport": ["Di Ross", "Ed Wolf", "Flo Park"],
}
PROSE = "The council spoke at length about item {0}, after months of letters from residents. " * 3


def publish_courier(site, extra=""):
    """Its tags name the wrong author, and each article has an id and a class of its own."""
    teasers = ""
    for section, writers in WRITERS.items():
        for number, writer in enumerate(writers, 1):
            path, title = f"/{section}/{number}.html", f"Story {number} of the {section} desk"
            teasers += f'<li><a href="{path}">{title}</a></li>'
            site.page(
                path,
                f'<!doctype html><title>{title}</title><meta name="author" content="Webmaster">'
                '<nav><a href="/">Home</a> <span class="who">Guest</span></nav>'
                f'<article id="{section}{number}"><h1>{title}</h1>'
                f'<div class="credits"><span class="desk-{section} who">{writer}</span></div>'
                f"<p>2024-05-0{number} 10:00 | Source: Wire {section} | 4 min</p>"
                f'<div class="story"><p>{PROSE.format(path)}</p><p>{PROSE.format(writer)}</p>'
                f'<p class="plug">Subscribe to our letter today.</p></div></article>{extra}',
            )
    site.page("/", f"<title>Courier</title><ul>{teasers}</ul>")
    return f"name: courier\nstart: {site.url()}\ndelay: 0\narticles: ['\\d\\.html']\n"


def box(page, label):
    return page.get_by_label(label, exact=True)


def row_of_rule(page, name):
    return page.locator(f'.entry[data-key="{name}"]')


def saved_text(rig, name):
    return site_text(rig.client._backend, name)


def test_a_field_is_corrected_by_a_click_and_the_page_does_nothing(rig, web, page, site, new_site):
    outside = new_site()
    out = outside.url
    restless = f"""
        <script>document.title = "ran"; fetch("{out("/script")}")</script>
        <script src="{out("/js")}"></script><link rel="stylesheet" href="{out("/css")}">
        <link rel="preconnect" href="{out()}"><style>@import "{out("/import")}";</style>
        <img src="{out("/img")}" onerror="document.title = 'ran'"><img src="/own.png">
        <iframe src="{out("/frame")}"></iframe><object data="{out("/object")}"></object>
        <video poster="{out("/poster")}" src="{out("/video")}" autoplay></video>
        <svg onload="document.title = 'ran'"><image href="{out("/svg")}"/></svg>
        <p style="background: url({out("/style")})" onclick="document.title = 'ran'">Handler</p>
        <a href="{out("/link")}" ping="{out("/ping")}">Partner</a>
        <form action="{out("/form")}"><button>Send</button></form><p>&lt;b&gt;Markup</p>"""
    web.call("/api/sites", text=publish_courier(site, restless))
    job = rig.start()
    wait_for(lambda: len(list(rig.client.items())) == 6)
    job.stop()
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    page.goto(f"{web.url}#/sites/courier")
    fill(page, "Address of an article or a list", site.url("/world/1.html"))
    press(page, "Preview")
    preview, shown = page.locator(".beside"), page.get_by_role("group", name="The page")
    expect(preview).to_contain_text("Webmaster")
    press(page, "Correct the author")
    expect(shown).to_be_visible()
    fetched = len(site.visits)
    for text in "Handler", "Partner", "Send", "<b>Markup":
        shown.get_by_text(text).click()
        expect(preview).to_contain_text(f"Author: {text}")
    shown.get_by_text("Ann Lee", exact=True).click()
    expect(preview).to_contain_text("Author: Ann Lee")
    others = preview.get_by_role("status").get_by_role("listitem")
    expect(others).to_have_count(3)
    assert set(others.all_inner_texts()) & set(WRITERS["sport"])
    assert len(site.visits) == fetched
    press(page, "Use this")
    expect(preview).to_contain_text("Ann Lee by rule")

    # The same by keyboard alone: from the headline, past the author, to the line with the source.
    expect(page.get_by_role("button", name="Correct the author")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(shown.get_by_text("Story 1 of")).to_be_focused()
    for key in "ArrowDown", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(preview.get_by_role("status")).to_contain_text("Source: Wire world")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Use this")).to_be_focused()
    page.keyboard.press("Enter")
    expect(preview).to_contain_text("Wire world by rule")
    expect(box(page, "Part of the source to keep")).to_be_editable()

    press(page, "Correct the publish time")
    shown.get_by_text("Ann Lee", exact=True).click()
    expect(page.locator("main").get_by_role("alert")).to_contain_text("No date can be read")
    page.keyboard.press("Escape")
    press(page, "Correct the text")
    shown.get_by_text("about item Ann Lee").click()
    expect(preview.get_by_role("status")).to_contain_text("(3 paragraphs)")
    expect(shown.locator(".chosen")).not_to_contain_text("Story 1 of")
    press(page, "Take in more")
    expect(shown.locator(".chosen")).to_contain_text("Story 1 of")
    box(page, "What to correct").select_option("remove")
    shown.get_by_text("Subscribe").click()
    press(page, "Use this")
    expect(box(page, "Cut from the text")).to_have_value("p.plug")
    expect(preview.locator(".prose")).not_to_contain_text("Subscribe")

    assert outside.connections == 0 and site.count("/own.png") == 0
    assert all(url.startswith(web.url) for url in requested)
    expect(page).to_have_title("Sites · streamspider")

    press(page, "Save")
    offer = page.locator(".notice", has_text="still have their old values")
    expect(offer).to_be_visible()
    press(offer, "Read stored articles again")
    expect(page.locator("main > [role=status] .good")).to_contain_text("6")
    assert {(item.fields["author"], item.fields["source"]) for item in rig.client.items()} == {
        (writer, f"Wire {section}") for section, writers in WRITERS.items() for writer in writers
    }


def test_unsaved_text_survives_or_is_asked_about(web, page):
    web.call("/api/sites", text="name: daily\nstart: http://a.test/\nfields: {title: [h2, h3]}")
    questions = []
    page.on("dialog", lambda dialog: questions.append(dialog.type))
    page.goto(f"{web.url}#/sites")
    edit = row(page, "daily").get_by_role("link", name="Edit")
    edit.press("Enter")
    page.get_by_text("Which pages to fetch").click()
    page.go_back()
    expect(edit).to_be_focused()
    page.go_forward()
    expect(box(page, "Never fetch")).to_be_visible()
    expect(box(page, "Title")).to_have_value("h2\nh3")
    expect(box(page, "Title")).to_be_editable()
    press(page, "Rule text")
    expect(box(page, "Rules as YAML")).to_be_visible()
    page.reload()
    assert questions == []

    press(page, "Rule text")
    fill(page, "Rules as YAML", "name: daily\nstart: [half")
    follow(page, "Sites")
    expect(row(page, "daily")).to_contain_text("unsaved changes")
    follow(page, "Add a site")
    fill(page, "Start pages", "http://b.test/")
    follow(page, "Tasks")
    follow(page, "New task")
    fill(page, "Addresses", "http://c.test/")
    page.get_by_text("More options").click()
    fill(page, "Exclude", "/login")
    follow(page, "Overview")
    expect(page).to_have_title("Overview · streamspider")
    page.go_back()
    expect(box(page, "Addresses")).to_have_value("http://c.test/")
    expect(box(page, "Exclude")).to_have_value("/login")
    press(page, "Start task")
    expect(page).to_have_url(re.compile("#/tasks/."))
    page.goto(f"{web.url}#/new-task")
    expect(box(page, "Addresses")).to_have_value("")

    page.goto(f"{web.url}#/new-site")
    expect(box(page, "Start pages")).to_have_value("http://b.test/")
    press(page, "Discard it")
    expect(box(page, "Start pages")).to_have_value("")
    web.delete("/api/sites/daily")
    page.goto(f"{web.url}#/sites/daily")
    expect(box(page, "Rules as YAML")).to_have_value("name: daily\nstart: [half")
    page.reload()
    assert questions == ["beforeunload"]


def test_a_refused_save_is_explained_and_keeps_the_text(rig, web, page):
    rules = "name: daily\nstart: http://a.test/\nfields:\n  # Not the logo.\n  title: h2  # May\n"
    web.call("/api/sites", text=rules)
    web.call("/api/sites", text="name: other\nstart: http://b.test/\n")
    alert, text = page.locator("main").get_by_role("alert"), box(page, "Rules as YAML")
    page.goto(f"{web.url}#/sites/daily")
    fill(page, "Source", "Reuters[")
    press(page, "Save")
    expect(alert).to_contain_text(re.compile("Source: .*Reuters"))
    fill(page, "Source", "")
    fill(page, "Title", "h3")
    press(page, "Rule text")
    mine = rules.replace("h2", "h3")
    expect(text).to_have_value(mine)
    text.fill(f"{mine}  texts: p\n")
    press(page, "Save")
    expect(alert).to_contain_text(re.compile('line 6: .*"text"'))
    expect(page.locator(".numbers div")).to_have_text(list("1234567"))
    expect(page.locator(".numbers .bad")).to_have_text("6")

    text.fill(mine.replace("daily", "other"))
    press(page, "Save")
    expect(alert).to_contain_text("already a site named other")
    assert "b.test" in saved_text(rig, "other")

    text.fill(mine)
    web.call("/api/sites", text=f"{rules}every: 3h\n")
    follow(page, "Sites")  # coming back must not hide their change
    follow(page, "daily")
    press(page, "Save")
    expect(alert).to_contain_text("changed daily meanwhile")
    expect(page.locator(".theirs")).to_contain_text("every: 3h")
    expect(text).to_have_value(mine)
    press(page, "Discard mine, and edit theirs")
    expect(text).to_have_value(f"{rules}every: 3h\n")
    expect(page.get_by_text("This is what you typed earlier")).to_be_hidden()

    text.fill(mine)
    web.call("/api/sites", text=f"{rules}every: 4h\n")
    press(page, "Save")
    expect(page.locator(".theirs")).to_contain_text("every: 4h")
    web.delete("/api/sites/daily")
    press(page, "Save mine over theirs")
    expect(alert).to_contain_text("removed daily meanwhile")
    assert web.get("/api/sites/daily").status_code == 404
    press(page, "Add it again")
    expect(row(page, "daily")).to_be_visible()
    assert saved_text(rig, "daily") == mine


def test_suggest_gives_new_rules_and_loses_none(web, page, site, gazette):
    publish_courier(site)
    articles, title = box(page, "Articles"), box(page, "Title")
    page.goto(f"{web.url}#/new-site")
    fill(page, "Start pages", gazette.url())
    page.get_by_text("Which pages to fetch").click()
    expect(page.locator("label", has_text="Skip articles")).to_contain_text("feeds and sitemaps")
    fill(page, "Delay", "0")
    press(page, "Suggest rules")
    expect(page.locator(".beside")).to_contain_text("The town council spoke")
    expect(articles).to_have_value(re.compile("news"))

    fill(page, "Title", "h1.mine")
    fill(page, "Start pages", site.url())
    press(page, "Suggest rules")
    expect(page.locator(".beside")).to_contain_text("letters from residents. The council")
    expect(articles).not_to_have_value(re.compile("news"))
    expect(title).to_have_value("h1.mine")
    expect(page.locator("[role=status] li").first).to_be_visible()  # what it covered and left out
    press(row_of_rule(page, "title"), "Use the suggestion")
    expect(title).to_have_value("h1")
    press(row_of_rule(page, "title"), "Put it back")
    expect(title).to_have_value("h1.mine")


def test_the_list_shows_how_each_site_is_doing_and_a_flagged_one_gets_new_rules(
    rig, web, page, site, new_site
):
    broken = new_site()
    broken.page("/", "Sorry", status=404)
    web.call("/api/sites", text=f"name: broken\nstart: {broken.url()}\ndelay: 0\n")
    web.call("/api/sites", text=publish_courier(site) + "fields:\n  title: h2.old  # May\n")
    job = rig.start()
    page.goto(f"{web.url}#/sites")
    expect(row(page, "broken").locator(".badge")).to_have_text("site is failing")
    expect(row(page, "courier").locator(".badge")).to_have_text("check rules")
    expect(row(page, "courier")).to_contain_text('"title" rule found nothing')
    job.stop()

    follow(page.locator("#banners p", has_text="courier"), "Open the site")
    expect(page.locator("main")).to_contain_text(re.compile("found nothing.*Press “Suggest rules”"))
    press(page, "Fetch older articles")
    expect(page.get_by_role("link", name="Fetching older articles")).to_be_visible()
    press(page, "Suggest rules")
    expect(box(page, "Title")).to_have_value("h1")
    expect(row_of_rule(page, "title")).to_contain_text("Before: h2.old")
    expect(page.locator(".beside")).to_contain_text("desk by rule")
    follow(page, "Sites")
    press(row(page, "courier"), "Pause")
    expect(row(page, "courier")).to_contain_text("Older articles, paused")


def test_a_correction_outlasts_a_forgotten_page_and_a_new_login(rig, page, site):
    site.page("/brief", "<title>Brief</title><h1>Brief</h1><div class=wire>Ferry is late</div>")
    with dashboard(rig, token="open-sesame") as web:
        page.goto(f"{web.url}#/new-site")
        fill(page, "Token", "open-sesame")
        press(page, "Log in")
        fill(page, "Address of an article or a list", site.url("/brief"))
        press(page, "Rule text")
        fill(page, "Rules as YAML", f"start: {site.url()}\ndelay: 0\narticles: /brief\n")
        press(page, "Preview")
        page.get_by_role("button", name=re.compile("Show where the text|Correct the text")).click()
        line = page.get_by_role("group", name="The page").get_by_text("Ferry is late")
        expect(line).to_be_visible()
        picking._kept.clear()
        line.click()
        expect(page.locator(".beside")).to_contain_text("Click once more")
        line.click()
        expect(page.locator(".beside")).to_contain_text("No other article")
        press(page, "Use this")
        expect(box(page, "Rules as YAML")).to_have_value(re.compile("text: div.wire"))

        page.context.clear_cookies()
        fill(page, "Token", "open-sesame")
        press(page, "Log in")
        expect(box(page, "Rules as YAML")).to_have_value(re.compile("text: div.wire"))
