"""Whole manuals: every linked page is read, with its code and tables, and without its menus."""

import mimetypes
import re
import shutil
import subprocess
from collections import Counter
from urllib.parse import unquote, urljoin, urlsplit

import pytest
import turbohtml
from markdown_it import MarkdownIt

from tests.support.webserver import Answer

READER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
MENUS = "nav, .navheader, .navfooter, .related, .sphinxsidebar, .mobile-nav, .footer, a.headerlink"
MENU_WORDS = re.compile(
    r"\[(Prev|Up|Home|Next|Report a Bug|Show Source|¶)\]\(|(Previous|Next) topic"
)

SPHINX = """<title>json</title><div class=related role=navigation><a href=sql.html>Next</a></div>
<div class=document><div class=body role=main><section id=json>
<h1>json<a class=headerlink href=#json>¶</a></h1><p>Encodes values as text, and decodes them.
<dl class="py function"><dt class="sig sig-object py">dump(<em>obj</em>)<dd><p>Writes it.
<div class="highlight-python3"><div class=highlight><pre><span>if</span> a:\n    dump(a)</pre></div>
</div></dl><table><thead><tr><th><p>JSON<th><p>Python<tbody><tr><td><p>object<td><p>dict</table>
</section></div><div class=sphinxsidebar role=navigation><h4>Next topic</h4></div></div>"""
DOCBOOK = """<meta name=generator content="DocBook XSL Stylesheets">
<title>Queries</title><div class=navheader><table summary="Navigation header"><tr>
<td><a accesskey=p href=index.html>Prev</a><th>Part I<td><a accesskey=h href=index.html>Home</a>
</table></div><div class=sect1><h2 class=title>Queries</h2><p>A query reads the rows of a table.
<pre class=programlisting>\nSELECT *\n    FROM weather;\n</pre><table class=table><tr><th>Operator
<th>Example<tr><td rowspan=2><code>||</code><td><pre>a\n  || b</pre><tr><td>c</table></div>
<div class=navfooter><table summary="Navigation footer"><tr><td><a href=index.html>Up</a></table>"""


def squeezed(text):
    return "".join(text.split())


def lines_of(block):
    return "\n".join(
        map(str.rstrip, block.text.replace("\xa0", " ").strip("\n").split("\n"))
    ).rstrip()


def faults_of(html, markdown):
    """Compares the page with what a Markdown reader shows."""
    page, shown = turbohtml.parse(html), turbohtml.parse(READER.render(markdown))
    page.remove(f"{MENUS}, script, noscript")
    main = page.select_one("[role=main]") or page.select_one("body")
    code = Counter(map(lines_of, shown.select("pre")))
    cell_code = "\n".join(map(lines_of, shown.select("td code")))
    for block in main.select("pre"):
        text = lines_of(block)
        code[text] -= 1
        if text and code[text] < 0 and not (block.closest("td") and text in cell_code):
            yield f"code: {text[:80]!r}"
    all_text = squeezed(shown.text).replace("•", "")
    cells = {squeezed(cell.text).replace("•", "") for cell in shown.select("td, th")}
    for cell in main.select("td, th"):
        text, table = squeezed(cell.text).replace("•", ""), cell.closest("table")
        is_grid = table.select_one("th + th") and not cell.select_one("table, ol")
        if text and text not in (cells if is_grid else all_text):
            yield f"cell: {text[:80]!r}"
    for block in main.select("p, dt, h1, h2, h3, h4"):
        if squeezed(block.text).replace("•", "") not in all_text and not block.select_one("ol"):
            yield f"text: {block.text[:80]!r}"
    yield from (f"menu: {found[0]}" for found in MENU_WORDS.finditer(markdown))


def linked_pages(folder):
    found, waiting = {}, ["/index.html"]
    while waiting:
        path = waiting.pop()
        if path not in found and (file := folder / path[1:]).is_file():
            found[path] = file.read_bytes()
            for link in turbohtml.parse(found[path]).select("a[href]:not([rel=nofollow])"):
                to = urlsplit(urljoin(path, link.attr("href")))
                if not to.netloc and to.path.endswith(".html"):
                    waiting.append(to.path)
    return found


def check(rig, site, folder):
    """Returns how many pages are linked."""

    def serve(visit):
        file = folder / unquote(urlsplit(visit.path).path)[1:]
        if not file.is_file():
            return Answer("not found", 404)
        return Answer(file.read_bytes(), content_type=mimetypes.guess_type(file)[0])

    site.fallback(serve)
    task = rig.crawl(site.url("/index.html"), spider="content", timeout=900)
    items = {item.fields["url"]: item.fields for item in rig.client.items(task.id)}
    pages = linked_pages(folder)
    assert [path for path in pages if site.url(path) not in items] == []
    faults = [f"{url}: {item['warning']}" for url, item in items.items() if item["warning"]]
    for path, html in pages.items():
        item = items[site.url(path)]
        faults += (f"{path}: {fault}" for fault in faults_of(html.decode(), item["markdown"]))
        faults += [f"{path}: a permalink in its text"] * item["text"].count("¶\n")
    assert not faults, "\n".join([f"{len(faults)} faults", *faults[:60]])
    return len(pages)


def test_a_small_manual(rig, site, tmp_path):
    (tmp_path / "index.html").write_text(f"<meta charset=utf-8>{SPHINX}", "utf-8")
    (tmp_path / "sql.html").write_text(DOCBOOK)
    assert check(rig, site, tmp_path) == 2


@pytest.mark.large
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("package", "least"),
    [(r"^python3\.[0-9]+-doc$", 500), ("^postgresql-doc-[0-9]+$", 1000)],
    ids=["python", "postgresql"],
)
def test_debians_manual(rig, site, tmp_path, package, least):
    if not shutil.which("apt-get"):
        pytest.skip("needs apt-get, to download the manual")
    subprocess.run(["apt-get", "download", package], cwd=tmp_path, check=True)
    subprocess.run(["dpkg", "-x", max(tmp_path.glob("*.deb")), tmp_path / "files"], check=True)
    folder = next(tmp_path.glob("files/usr/share/doc/*/html")).resolve()
    assert check(rig, site, folder) >= least
