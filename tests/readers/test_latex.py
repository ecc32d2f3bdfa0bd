"""LaTeX as authors write it."""

from itertools import pairwise

import pytest

import mapreduce
from mapreduce.documents import Document
from mapreduce.options import ReadOptions
from mapreduce.readers import latex
from mapreduce.readers.companions import reviewed_documents
from mapreduce.readers.parsed import Request, UnreadableError
from tests.readers.making import PNG, bag, saved


def parsed(source):
    return latex.read(Request("latex", source.encode()))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            r"caf\'e na\"{\i}ve Stra\ss e \c{c}a \v Sim {\o}l \oe uvre",
            "café naïve straße ça šim øl œuvre",
        ),
        (r"Vi\d{\^e}t \'Etat G{\"o}del", "việt état gödel"),
        (r'sch"on Gr"u"se', "schön grüße"),
        (r"\textbf{O}nce \emph{up}on {\it a} \textcolor{red}{ti}me", "once upon a time"),
        (r"win\-dow a~b c--d e---f well-known ``don't''", "window a b c d e f well-known don't"),
        ("red % no\nfo%\n  x 5\\% one\\\\[2pt]two", "red fox 5 one two"),
        (r"a $x$ b $$y$$ c \(z\) d \[w\] e \$5 \begin{align*}v\end{align*}", "a b c d e 5"),
        (r"red\footnote{a note}fox\label{x}\index{y} \cite[p.~3]{k} \Cref{z}", "red a note fox"),
        (r"\chapter[short]{One}\section*{Two}three\item[four] five", "one two three four five"),
        (r"\href{http://a.org/%20}{red} \url{http://b.org/%20} \hyperref[x]{fox}", "red fox"),
        (r"\begin{figure}[ht]\includegraphics[width=3cm]{a}\caption{red}\end{figure}", "red"),
        (r"\begin{tabular}{|l|p{2cm}|}a&b\\\multicolumn{2}{c}{d}\end{tabular}", "a b d"),
        (r"\verb|a%b| \texttt{c} \begin{verbatim}$d %e\end{verbatim}", "a b c d e"),
        (r"a \iffalse no \ifx no \fi no \else b \fi \begin{comment}no\end{comment}", "a b"),
        (r"\newcommand{\mill}[2][old]{#1 mill#2}\mill{s} \mill[new]{}", "old mills new mill"),
        (r"\def\be{\begin{equation}}\def\ee{\end{equation}}a \be x \ee b", "a b"),
        (r"\let\old\tool\renewcommand{\tool}{\tool red}\tool", "red"),
        (r"\vskip 2em plus 1fil\setlength{\parskip}{1em}\mine{one}{two}\other{a=b}", "one two"),
        (r"\newthought{Red} \dataset{fox}\linebreak den\\ [2pt]", "red fox den"),
        (r"\item<2-> a \alert<3>{b} \begin{theorem}[Zorn]c\end{theorem}", "a b zorn c"),
        (r"2\textsuperscript{nd} treaty\textsuperscript{1}", "2nd treaty"),
        (r"\lettrine{O}{nce} \LaTeX{} \texorpdfstring{a}{b}", "once latex a"),
        (r"\usepackage{x}\geometry{a4paper}\definecolor{a}{rgb}{0,0,0}", ""),
        (
            r"\documentclass{book}\title{Mill}\odd{no} no\begin{document}\maketitle red"
            r"\end{document} no",
            "mill red",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_only_the_prose_is_counted(source, words):
    found = parsed(source)
    assert bag(found.text.decode()) == bag(words)
    assert found.lost is None


@pytest.mark.parametrize("opening", [r"\[", r"\label{", r"\begin{verbatim}", r"\iffalse"])
def test_what_is_never_closed_is_reported_with_its_line(opening):
    found = parsed(f"red\n{opening} fox")
    assert (found.text.split(), found.lost[0]) == ([b"red"], "from line 2")


def test_commands_that_multiply_are_refused():
    source = "".join(rf"\def\x{a}{{" + rf"\x{b}" * 9 + "}" for a, b in pairwise("abcdefghijk"))
    with pytest.raises(UnreadableError, match="without end"):
        parsed(source + r"\xa")


def test_inputs_are_listed_once_and_only_from_within_the_folder(tmp_path):
    saved(tmp_path, "outside.tex", "no")
    one = saved(tmp_path, "t/ch/one.tex", r"\input{main}\input ch/two.tex")
    two = saved(tmp_path, "t/ch/two.tex", "red")
    saved(tmp_path, "t/old.tex", "no")
    source = "\\include{ch/one}\\input{ch/one}\\input{../outside}\\input{gone}% \\input{old}"
    assert latex.inputs_of(str(saved(tmp_path, "t/main.tex", source))) == [str(one), str(two)]


def test_a_missing_input_fails_and_a_figure_is_skipped():
    documents = [
        Document("t/main.tex", "counted", format="latex"),
        Document("t/ch/one.tex", "counted", format="latex"),
        Document("t/fig/plot.png", "failed", format="image"),
        Document("scans/page.png", "failed", format="image"),
    ]
    inputs = {"t/main.tex": ("ch/one", "ch/two", "ch/draft", "glyphtounicode")}
    reviewed = reviewed_documents(documents, inputs, ReadOptions(exclude=("draft.tex",)))
    assert [(d.name, d.status) for d in reviewed[2:]] == [
        ("t/fig/plot.png", "skipped"),
        ("scans/page.png", "failed"),
        ("t/ch/two.tex", "failed"),
    ]


@pytest.mark.parametrize("given", ["t/main.tex", "t"])
def test_a_thesis_is_counted_once_from_its_main_file_or_its_folder(tmp_path, given):
    saved(tmp_path, "t/main.tex", r"\begin{document}red \input{ch/one}\input{ch/one}\end{document}")
    saved(tmp_path, "t/ch/one.tex", r"\chapter{Fox}")
    saved(tmp_path, "t/refs.bib", "@book{untold}")
    saved(tmp_path, "t/fig/plot.eps", "%!PS-Adobe-3.0 EPSF-3.0\n")
    saved(tmp_path, "t/fig/photo.png", PNG)
    result = mapreduce.count(tmp_path / given)
    assert (dict(result), result.partial) == ({"red": 1, "fox": 1}, False)


def test_a_thesis_without_one_of_its_chapters_is_partial(tmp_path):
    result = mapreduce.count(saved(tmp_path, "main.tex", r"red \include{one}"))
    assert result.partial
    assert result.documents[-1].name.endswith("one.tex")


@pytest.mark.parametrize("title", [r"\maketitle", ""])
@pytest.mark.parametrize(
    "abstract", [r"\abstract{We \emph{grind}.}", r"\begin{abstract}We grind.\end{abstract}"]
)
def test_front_matter_in_a_journals_preamble_is_counted(abstract, title):
    preamble = rf"\Title{{Mills}}\author[1]{{Ann}}\author[2]{{Bo}}{abstract}\keywords{{corn}}"
    source = rf"\documentclass{{a}}\volume{{3}}{preamble}\begin{{document}}{title} Flour"
    assert bag(parsed(source).text.decode()) == bag("mills ann bo we grind corn flour")
