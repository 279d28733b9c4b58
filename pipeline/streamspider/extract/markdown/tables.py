"""Tables as Markdown has them: even rows of cells, each on one line."""

from __future__ import annotations

from turbohtml import Element, Text

from streamspider.extract.raised import shown_text

MAX_ADDED_CELLS = 100_000  # for a page's spans and short rows together
KEPT_SPACE = "\ufdd0"  # no character; it stands in for a space, which a cell would collapse
_LONGEST_REPEAT = 200

_HEADINGS = "h1, h2, h3, h4, h5, h6"
_BLOCKS = (
    f"{_HEADINGS}, p, div, ul, ol, li, dl, dt, dd, blockquote, hr, pre, figure, figcaption, "
    "section, details, summary, address, center, form, table"
)

Grid = list[list[Element | str]]  # a cell, or the text of one that is to be added


def tidy_tables(root: Element) -> None:
    room = MAX_ADDED_CELLS
    for table in root.select("table"):
        if table.tag != "table":  # it was in a cell, and is flat by now
            continue
        groups = _children(table, "thead", "tbody", "tfoot")
        rows = [row for group in (table, *groups) for row in _children(group, "tr")]
        cells = [_children(row, "td", "th") for row in rows]
        for caption in _children(table, "caption"):
            caption.tag = "p"
            table.insert_before(caption)
        grid, added = ([], 0) if _is_layout(table, cells) else _grid(rows, cells, room)
        room -= added
        if grid:
            _fill(table, rows, grid)
        else:
            for part in (table, *groups, *rows, *(cell for row in cells for cell in row)):
                part.tag = "div"


def _children(parent: Element, *tags: str) -> list[Element]:
    return [one for one in parent.children if isinstance(one, Element) and one.tag in tags]


def _is_layout(table: Element, cells: list[list[Element]]) -> bool:
    """Whether it only places blocks on the page."""
    if table.attr("role") in ("presentation", "none"):
        return True
    has_header = any(cell.tag == "th" for row in cells for cell in row)
    if all(len(row) < 2 for row in cells):
        return not has_header or bool(table.select_one(f"table, {_HEADINGS}"))
    if has_header:
        return False
    return bool(table.select_one("table, pre, h1, h2")) or (
        len(cells) == 1 and any(cell.select_one(_BLOCKS) for cell in cells[0])
    )


def _grid(rows: list[Element], cells: list[list[Element]], room: int) -> tuple[Grid, int]:
    """Each cell in its column, and how many were added. No grid if they exceed the room."""
    placed: list[dict[int, Element | str]] = [{} for _ in rows]
    added = 0
    for top, row in enumerate(cells):
        column = 0
        for cell in row:
            while column in placed[top]:
                column += 1
            placed[top][column] = cell
            if cell.attr("colspan") is None and cell.attr("rowspan") is None:
                continue
            wide, high = _span(cell, "colspan", 1000) or 1, _span(cell, "rowspan", len(rows) - top)
            high = high or len(rows) - top
            if (added := added + wide * high - 1) > room:
                return [], room
            # A row that is one wide cell is a title, and is not repeated.
            is_title = len(row) == 1 and high == 1
            text = "" if is_title else " ".join(shown_text(cell).split())
            text = text if len(text) <= _LONGEST_REPEAT else ""
            for below in range(top, top + high):
                if rows[below].parent == rows[top].parent:
                    for beside in range(column, column + wide):
                        placed[below].setdefault(beside, text)
    # Columns that only spans reach, as with colspan="100", hold nothing of their own.
    used = sorted({at for row in placed for at, one in row.items() if isinstance(one, Element)})
    added = max(added, len(used) * len(rows) - sum(map(len, cells)))
    if added > room:
        return [], 0
    return [[row.get(at, "") for at in used] for row in placed], added


def _span(cell: Element, name: str, most: int) -> int:
    value = (cell.attr(name) or "").strip()
    return min(int(value), most) if value.isdecimal() and len(value) < 10 else 1


def _fill(table: Element, rows: list[Element], grid: Grid) -> None:
    has_blocks = table.select_one(_BLOCKS)
    for cell in table.select("[colspan], [rowspan]"):
        for name in ("colspan", "rowspan"):
            if cell.attr(name) is not None:
                del cell.attrs[name]
    for row, cells in zip(rows, grid, strict=True):
        own = [cell for cell in cells if isinstance(cell, Element)]
        if not own:
            row.extract()
            continue
        if has_blocks:
            for cell in own:
                _flatten(cell)
        if len(own) < len(cells):
            tag = own[0].tag
            row.extend([_new(tag, one) if isinstance(one, str) else one for one in cells])


def _flatten(cell: Element) -> None:
    """Blocks become lines, parted by `<br>`."""
    if not cell.select_one(_BLOCKS):
        return
    blocks = cell.select(f"{_BLOCKS}, caption, thead, tbody, tfoot, tr")
    for inner in cell.select("td, th"):
        if inner.next_sibling:
            inner.append(Text("; "))
        inner.tag = "span"
    for block in blocks:
        if block.tag in ("ul", "ol"):
            first = _span(block, "start", 10**9)
            for number, item in enumerate(_children(block, "li"), first):
                item.strip_tags("li > p:first-child")
                item.insert(0, Text(f"{number}. " if block.tag == "ol" else "• "))
        elif block.tag == "pre":
            lines = block.text.split("\n")
            block.clear()
            for line in lines:
                spaced = (line.rstrip().expandtabs(4) or " ").replace(" ", KEPT_SPACE)
                block.extend([_new("code", spaced), Element("br")])
    for block in blocks:
        if block.parent:
            block.tag = "span"
            block.insert_before(Element("br"))
            block.insert_after(Element("br"))
    _drop_spare_breaks(cell)


def _drop_spare_breaks(cell: Element) -> None:
    """Keeps one between two lines, and none at the ends."""
    last: Element | None = None
    started = False
    for node in list(cell.descendants):
        if isinstance(node, Element) and node.tag == "br":
            if last or not started:
                node.extract()
            else:
                last = node
        elif node.text.strip() if isinstance(node, Text) else getattr(node, "tag", "") == "img":
            last, started = None, True
    if last:
        last.extract()


def _new(tag: str, text: str) -> Element:
    element = Element(tag)
    element.set_text(text)
    return element
