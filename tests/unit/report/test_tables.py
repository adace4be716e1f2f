import pytest

from nova_vad.report.sections import Table
from nova_vad.report.tables import escape_latex, escape_markdown, format_latex, format_markdown


@pytest.mark.parametrize(
    ("text", "latex", "markdown"),
    [
        ("a --> b", r"a -{}-\textgreater{} b", r"a --\> b"),
        ("<img src=x>", r"\textless{}img src=x\textgreater{}", r"\<img src=x\>"),
        (r"\input{x}", r"\textbackslash{}input\{x\}", r"\\input{x}"),
        ("50% & $a_b$", r"50\% \& \$a\_b\$", r"50% \& \$a\_b\$"),
        ("[a](b)|\nc", r"{[}a{]}(b)\textbar{} c", r"\[a\](b)\| c"),
    ],
)
def test_markup_is_escaped(text, latex, markdown):
    assert (escape_latex(text), escape_markdown(text)) == (latex, markdown)


def test_tables_include_their_captions_and_notes():
    tables, notes = [Table("A_B", ["Name", "AUC"], [["x", "1 ± 2"]])], ["One\n\\bye"]
    assert format_markdown(tables, notes).splitlines() == [
        *(r"A\_B", "", "| Name | AUC |", "| --- | --- |", "| x | 1 ± 2 |", "", r"One \\bye")
    ]
    latex = format_latex(tables, notes).splitlines()
    assert {r"% One \bye", r"\caption{A\_B}", r"x & 1 $\pm$ 2 \\"} <= set(latex)
