"""An exhibit's table, or a paragraph, as LaTeX or Markdown."""

import re
import textwrap

from annotations.paper.exhibit import Exhibit

_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"${sign}$" for sign in "<>|"},
        # After a row's end, these would be read as its arguments.
        **{sign: f"{{{sign}}}" for sign in "[*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "–": "--",
        "−": "$-$",
        "×": r"$\times$",
        "±": r"$\pm$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "→": r"$\to$",
        "α": r"$\alpha$",
        "κ": r"$\kappa$",
    }
)
_MARKDOWN = re.compile(r"[\\`*_<>|$~]|\](?=\()|&(?=#?\w+;)")
_HEADING_WIDTH = 12
_LINE = 84
"""About how many characters of a table fit in a line."""
_SHRINK = r"\providecommand{\resizebox}[3]{#3}\resizebox{\linewidth}{!}{%"


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def latex_table(exhibit: Exhibit) -> str:
    sides = "l" * exhibit.text_columns + "r" * (len(exhibit.header) - exhibit.text_columns)
    header = [_stacked(text, side) for text, side in zip(exhibit.header, sides, strict=True)]
    rows = [" & ".join(map(latex_text, row)) + r" \\" for row in exhibit.rows]
    words = ([max(text.split() or [""], key=len) for text in exhibit.header], *exhibit.rows)
    wide = sum(2 + max(map(len, column)) for column in zip(*words, strict=True)) > _LINE
    lines = [
        r"% Needs \usepackage{booktabs}" + ", and graphicx to fit the line." * wide,
        r"\begin{table}[htbp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{latex_text(exhibit.caption)}}}",
        rf"\label{{tab:{exhibit.name}}}",
        r"\smallskip",
        *([_SHRINK] if wide else ()),
        rf"\begin{{tabular}}{{{sides}}}",
        r"\toprule",
        " & ".join(header) + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}" + "}" * wide,
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def markdown_table(exhibit: Exhibit) -> str:
    sides = [":--" if n < exhibit.text_columns else "--:" for n in range(len(exhibit.header))]
    header, *rows = ([*map(markdown_text, row)] for row in (exhibit.header, *exhibit.rows))
    lines = [f"| {' | '.join(row)} |" for row in (header, sides, *rows)]
    return "\n".join([markdown_text(exhibit.caption), "", *lines]) + "\n"


def _stacked(heading: str, side: str) -> str:
    lines = [*map(latex_text, textwrap.wrap(heading, _HEADING_WIDTH, break_long_words=False))]
    joined = r"\\".join(lines)
    return rf"\shortstack[{side}]{{{joined}}}" if lines[1:] else joined
