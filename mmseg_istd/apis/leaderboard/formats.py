"""Tables as Markdown, CSV and LaTeX, in each of which a method's name stays text."""

import csv
import html
import io
import re
from collections.abc import Iterable

from mmseg_istd.apis.leaderboard.table import Figure, Section, Table, one_line

LEGEND = (
    "IoU, nIoU and Pd are in percent, and Fa in false-alarm pixels per million. Brackets hold 95% "
    "bootstrap intervals over frames. Each protocol is ranked on its own."
)

# An underscore within a word is no emphasis. The last three would start a bare link.
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LATEX_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*`'"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def to_markdown(sections: list[Section]) -> str:
    blocks = [LEGEND]
    for section in sections:
        main, *further = section.tables
        blocks += [f"## {_markdown(section.title)}", *_markdown_blocks(main)]
        for table in further:
            blocks += [f"### {table.title}", *_markdown_blocks(table)]
    return "\n\n".join(blocks) + "\n"


def _markdown_blocks(table: Table) -> list[str]:
    def line(cells: Iterable[object]) -> str:
        return f"| {' | '.join(map(_markdown, cells))} |"

    rule = "|" + "".join("--:|" if numeric else "---|" for numeric in table.is_numeric)
    lines = "\n".join([line(table.header), rule, *map(line, table.rows)])
    return [_markdown(table.note), lines] if table.note else [lines]


def _markdown(text: object) -> str:
    return html.escape(_MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(text)), quote=False)


def to_latex(sections: list[Section]) -> str:
    """Return each section's main table as a float, for a document that loads ``graphicx``."""
    blocks = ["% Needs \\usepackage{graphicx}."]
    for section in sections:
        table = section.tables[0]
        header, rows = _latex_row(table.header), map(_latex_row, table.rows)
        alignment = "".join("r" if numeric else "l" for numeric in table.is_numeric)
        lines = [
            r"\begin{table*}",
            rf"\caption{{{_latex(f'{section.title}. {table.note}')}}}",
            r"\resizebox{\textwidth}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\hline", header, r"\hline", *rows, r"\hline"),
            r"\end{tabular}}",
            r"\end{table*}",
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def _latex_row(cells: Iterable[object]) -> str:
    return " & ".join(map(_latex, cells)) + r" \\"


def _latex(text: object) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_LATEX_ESCAPES))


def to_csv(sections: list[Section]) -> dict[str, str]:
    """Return a file's text for each kind of table, with unrounded numbers."""
    kinds: dict[str, list[dict[str, object]]] = {}
    for section in sections:
        for table in section.tables:
            for row in table.rows:
                fields: dict[str, object] = {"Table": _spreadsheet(section.title)}
                for title, cell in zip(table.header, row, strict=True):
                    fields |= _csv_fields(title, cell)
                kinds.setdefault(table.kind, []).append(fields)
    files = {}
    for kind, rows in kinds.items():
        text = io.StringIO()
        writer = csv.DictWriter(text, list({title: None for row in rows for title in row}))
        writer.writeheader()
        writer.writerows(rows)
        files[kind] = text.getvalue()
    return files


def _csv_fields(title: str, cell: str | Figure) -> dict[str, object]:
    if isinstance(cell, str):
        return {title: _spreadsheet(cell)}
    fields: dict[str, object] = {title: cell.value if cell.is_defined else None}
    if cell.interval:
        fields[f"{title} low"], fields[f"{title} high"] = cell.bounds or (None, None)
    if cell.remark:
        fields[f"{title} note"] = cell.remark
    return fields


def _spreadsheet(text: str) -> str:
    """Keep a spreadsheet from running text as a formula, also if it splits at semicolons."""
    return re.sub(r"(^|;\s*)(?=\"*[=+\-@])", r"\1'", one_line(text))
