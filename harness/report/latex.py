"""Tables as LaTeX. They need the packages booktabs, longtable and amssymb."""

from collections.abc import Sequence

from harness.report.blocks import Entry, Table

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"$\sim$",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line break, these would be read as its options.
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "▲": r"$\blacktriangle$",
        "▼": r"$\blacktriangledown$",
    }
)
_PORTRAIT_CHARACTERS = 95


def escape(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)


def tabular(table: Table, environment: str = "tabular") -> str:
    """A fragment to `\\input` into a paper."""
    columns = "l" * table.labels + "r" * (len(table.header) - table.labels)
    lines = [
        f"\\begin{{{environment}}}{{{columns}}}",
        r"\toprule",
        " & ".join(map(escape, table.header)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_cell, row)) + r" \\" for row in table.entries),
        r"\bottomrule",
        f"\\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def document(title: str, tables: Sequence[Table]) -> str:
    widest = max(sum(len(entry.text) + 3 for entry in row) for table in tables for row in table.entries)
    lines = [
        r"\documentclass{article}",
        r"\usepackage{booktabs,longtable,amssymb}",
        f"\\usepackage[margin=1.5cm{',landscape' * (widest > _PORTRAIT_CHARACTERS)}]{{geometry}}",
        r"\begin{document}",
        f"\\section*{{{escape(title)}}}",
        r"\small",
        *(
            f"\\subsection*{{{escape(t.title)}}}\n{tabular(t, 'longtable')}\\noindent {escape(t.note)}\n"
            for t in tables
        ),
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"


def _cell(entry: Entry) -> str:
    return f"\\textbf{{{escape(entry.text)}}}" if entry.bold else escape(entry.text)
