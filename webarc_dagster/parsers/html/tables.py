"""Which tables hold data, and how those are written."""

from dataclasses import dataclass

from selectolax.lexbor import LexborNode

_MAX_SPAN_COLUMNS = 64
_MAX_DATA_CELL_CHARS = 1500


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    columns: int = 1
    rows: int = 1


def is_data_table(table: LexborNode) -> bool:
    """False for a table that only arranges the page, or whose code would not survive in a cell."""
    if table.attrs.get("role") in ("presentation", "none"):
        return False
    rows = [
        [cell for cell in row.iter() if cell.tag in ("td", "th")]
        for section in table.iter()
        for row in section.iter()
        if row.tag == "tr"
    ]
    if max(map(len, rows), default=0) < 2 or table.css_first("pre, .blob-code") is not None:
        return False
    if any(len(row) > 1 and row[-1].tag == "th" for row in rows[:2]) or table.css_first("thead"):
        return True
    if len(rows) < 2 or any(section.css_first("table, h1, h2") for section in table.iter()):
        return False
    return all(len(cell.text(strip=True)) < _MAX_DATA_CELL_CHARS for row in rows for cell in row)


def span(cell: LexborNode, name: str) -> int:
    value = (cell.attrs.get(name) or "").strip()
    return max(1, int(value)) if value.isdecimal() and len(value) < 6 else 1


def pipe_table(rows: list[list[Cell]]) -> list[str]:
    """The first row becomes the header, because Markdown requires one."""
    grid = [row for row in _grid(rows) if any(row)]
    if not grid:
        return []
    width = max(map(len, grid))
    header = grid[0] + [""] * (width - len(grid[0]))
    return [f"| {' | '.join(row)} |" for row in (header, ["---"] * width, *grid[1:])]


def _grid(rows: list[list[Cell]]) -> list[list[str]]:
    """Spanned cells are left empty, so that every value stays under its heading."""
    grid = []
    covered_until: dict[int, int] = {}
    for number, cells in enumerate(rows):
        row: list[str] = []
        for cell in cells:
            while covered_until.get(len(row), 0) > number:
                row.append("")
            first = len(row)
            row.append(cell.text.replace("|", "\\|"))
            row.extend([""] * min(cell.columns - 1, _MAX_SPAN_COLUMNS - len(row)))
            if cell.rows > 1:
                for column in range(first, min(len(row), _MAX_SPAN_COLUMNS)):
                    covered_until[column] = number + cell.rows
        while row and not row[-1]:
            row.pop()
        grid.append(row)
    width = min(max(map(len, grid), default=0), _MAX_SPAN_COLUMNS)
    return [row + [""] * (width - len(row)) for row in grid]
