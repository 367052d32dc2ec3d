"""A table in LaTeX, with the packages booktabs and longtable."""

from collections.abc import Iterable

from routelab.harness.results.printed import Column, Group, Printed
from routelab.harness.results.table import Table
from routelab.harness.system.console import printable

#: In characters of the small font: a text width of 16 cm.
PAGE_WIDTH = 104
#: A wider table is set in the small font.
_NORMAL_WIDTH = 60
#: A longer table may break across pages.
_MOST_ROWS_ON_A_PAGE = 40
_ESCAPES = str.maketrans(
    {
        **{c: "\\" + c for c in "&%$#_{}"},
        **{c: f"{{{c}}}" for c in "[]*"},  # these would be read as options of the \\ before them
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def latex(table: Table, width: int | None) -> str:
    printed = Printed.of(table)
    parts = ["\n".join(_environment(part)) for part in printed.parts(width or PAGE_WIDTH)]
    text = "\n\\par\\medskip\n".join(parts)
    if printed.width > _NORMAL_WIDTH:
        text = f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{3pt}}\n{text}\\par}}"
    notes = [rf"\par{{\footnotesize {_escape(note)}}}" for note in table.notes]
    return "\n".join([text, *notes]) + "\n"


def _environment(printed: Printed) -> list[str]:
    columns = printed.columns
    sides = "".join("r" if column.is_numeric else "l" for column in columns)
    head = [
        r"\toprule",
        *(_group_lines(printed.groups) if printed.has_groups else []),
        _line(_escape(column.words) for column in columns),
        r"\midrule",
    ]
    body = [_row(columns, r) for r in range(printed.row_count)]
    if printed.has_closing:
        body += [r"\midrule", _row(columns, printed.row_count)]
    if printed.row_count <= _MOST_ROWS_ON_A_PAGE:
        return [rf"\begin{{tabular}}{{{sides}}}", *head, *body, r"\bottomrule", r"\end{tabular}"]
    return [
        r"% This needs \usepackage{longtable}, and cannot stand inside a table environment.",
        rf"\begin{{longtable}}{{{sides}}}",
        *head,
        r"\endhead",
        r"\bottomrule",
        r"\endfoot",
        *body,
        r"\end{longtable}",
    ]


def _group_lines(groups: list[Group]) -> list[str]:
    names = []
    rules = []
    first = 1
    for group in groups:
        span = len(group.columns)
        name = r"\\".join(map(_escape, group.name_lines()))
        if len(group.name_lines()) > 1:
            name = rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{name}\end{{tabular}}"
        names.append(rf"\multicolumn{{{span}}}{{c}}{{{name}}}")
        if group.name:
            rules.append(rf"\cmidrule(lr){{{first}-{first + span - 1}}}")
        first += span
    return [_line(names), " ".join(rules)]


def _row(columns: list[Column], r: int) -> str:
    return _line(_cell(column, r) for column in columns)


def _cell(column: Column, r: int) -> str:
    text = _escape(column.texts[r])
    if column.is_numeric and text.startswith("-"):
        text = "--" if text == "-" else f"$-${text[1:]}"
    return rf"\textbf{{{text}}}" if r in column.bold_rows else text


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escape(text: str) -> str:
    return printable(text).translate(_ESCAPES).replace("--", "-{}-")
