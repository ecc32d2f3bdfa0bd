"""What LaTeX's common commands and environments do to the text."""

import re


def _each(table: dict[str, int]) -> dict[str, int]:
    return {name: number for names, number in table.items() for name in names.split()}


# fmt: off
ACCENTS = {
    "`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304", "u": "\u0306",
    ".": "\u0307", '"': "\u0308", "h": "\u0309", "r": "\u030a", "H": "\u030b", "v": "\u030c",
    "d": "\u0323", "c": "\u0327", "k": "\u0328", "b": "\u0331", "t": "\u0361",
    "textcommabelow": "\u0326",
}

CHARACTERS = {
    "ss": "ß", "SS": "SS", "ae": "æ", "AE": "Æ", "oe": "œ", "OE": "Œ", "o": "ø", "O": "Ø",
    "aa": "å", "AA": "Å", "l": "ł", "L": "Ł", "i": "ı", "j": "ȷ", "dh": "ð", "DH": "Ð", "th": "þ",
    "TH": "Þ", "dj": "đ", "DJ": "Đ", "ng": "ŋ", "NG": "Ŋ",
    "textquotesingle": "'", "textquoteright": "’", "textquoteleft": "‘", "textunderscore": "_",
    "textendash": "–", "textemdash": "—", "dots": "…", "ldots": "…", "textellipsis": "…",
    "hyp": "-", "slash": "/", "textperiodcentered": "·", "par": "\n",
    "-": "", "/": "", "@": "", "_": "_", "&": "&", "%": "%", "$": "$", "#": "#", "{": "{", "}": "}",
}
"""Commands that stand for a character, which may be one of a word's."""
# fmt: on

LOGOS = frozenset({"TeX", "LaTeX", "LaTeXe", "BibTeX", "XeTeX", "XeLaTeX", "LuaTeX", "LuaLaTeX"})

INLINE = _each(
    {
        "emph textbf textit textsl textsc texttt textrm textsf textup textmd textnormal text mbox "
        "underline uline ul sout st so hl textsubscript MakeUppercase MakeLowercase uppercase "
        "lowercase em bf it sl sc tt rm sf bfseries itshape scshape slshape ttfamily rmfamily "
        "sffamily upshape normalfont relax protect allowbreak nobreak xspace LR RL": 0,
        "textcolor colorbox foreignlanguage href hyperlink hypertarget raisebox scalebox": 1,
    }
)
"""Commands that do not part a word, and how many arguments come before their text."""

SETTINGS = _each(
    {
        "label url nolinkurl includegraphics includesvg includepdf includeonly graphicspath "
        "documentclass usepackage RequirePackage bibliography addbibresource bibitem index vspace "
        "hspace color pagecolor rowcolor cellcolor selectlanguage pagenumbering ensuremath cline "
        "cmidrule phantom hphantom vphantom stepcounter refstepcounter value arabic roman Roman "
        "alph Alph markright hyphenation lstinputlisting verbatiminput parbox rotatebox noalign "
        "linespread fontfamily fontspec todo lhead chead rhead lfoot cfoot rfoot fancyhead "
        "fancyfoot enlargethispage addvspace theoremstyle ce si unit": 1,
        "addtocounter addtolength addtocontents markboth multicolumn multirow resizebox rule "
        "fontsize fcolorbox inputminted numberwithin counterwithin PassOptionsToPackage": 2,
        "addcontentsline": 3,
    }
)
"""Commands whose first arguments are not prose, and how many those are."""

# There are too many of these to list, and authors name their own in the same way.
REFERENCE = re.compile(r"cite(?!proc)|ref(?:range)?$", re.I)
SETUP = re.compile(
    r"set(?:length|counter|list|stretch|beamer|\w*font)|new(?:theorem|counter|column|acro|gloss)"
    r"|define|Declare|use\w*(?:theme|library)|title(?:format|spacing)|\w+(?:setup|style|[tsz]set)$"
)

DEFINITIONS = frozenset({"newcommand", "renewcommand", "providecommand", "DeclareRobustCommand"})
FRONT_MATTER = re.compile(
    r"(?:sub)?title|authors?|date|abstract|keywords?|affil(?:iation)?|institut(?:e|ion)|address"
    r"|dedicat(?:ion|ory)|thanks|publishers",
    re.I,
)
"""Commands that journals' classes take in the preamble, and print with the title."""
INPUTS = _each({"input include subfile subfileinclude": 1, "import subimport": 2})
"""Commands that pull in a file, and how many arguments make up its path."""

VERBATIM = frozenset({"verbatim", "Verbatim", "lstlisting", "minted", "comment", "filecontents"})
"""Environments in which a backslash means nothing. The first four are shown."""

# fmt: off
NOT_PROSE = frozenset({
    "equation", "align", "alignat", "flalign", "gather", "multline", "eqnarray", "displaymath",
    "math", "dmath", "IEEEeqnarray", "tikzpicture", "tikzcd", "picture", "pspicture", "pgfpicture",
    "circuitikz", "thebibliography",
})
"""Environments that hold formulas, drawings or references."""
# fmt: on

ENVIRONMENT_SETTINGS = _each(
    {
        "tabular longtable supertabular tblr array minipage subfigure subtable multicols spacing "
        "otherlanguage minted column addmargin": 1,
        "tabular* tabularx tabulary wrapfigure wraptable list adjustwidth CJK CSLReferences": 2,
    }
)
"""Environments whose first arguments are not prose, and how many those are."""

GERMAN = dict(zip("aouAOUs-|=`'", [*"äöüÄÖÜß", "", "", "-", "„", "“"], strict=True))
"""What follows a quotation mark in babel's German."""
