"""LaTeX to its prose, in one pass over the source. pylatexenc is too slow for a thesis."""

import os
import re
import unicodedata
from pathlib import Path

from mapreduce.readers import latex_commands as known
from mapreduce.readers.latex_cursor import OPTIONS, SPACE, SPACED_OPTIONS, Cursor, UnclosedError
from mapreduce.readers.parsed import Parsed, Request, UnreadableError
from mapreduce.readers.text import Decoded

_TOKEN = re.compile(
    r"\\(?:[a-zA-Z@]++|.)|\{|\}|%[^\n]*+(?:\n[ \t]*+(?!\n))?"
    r"|\$(?:\$(?:[^$\\]|\\.)*+\$\$|(?:[^$\\\n]|\\.|\n(?![ \t]*+\n))*+\$)",
    re.S,
)
_DISTANCE = r"-?[\d.]++ ?(?:pt|e[mx]|[cm]m|in|fil+)\b"
_LENGTH = re.compile(
    rf"(?:(?: *+(?:=|plus|minus|to))? *+{_DISTANCE}| *+[\[{{]{_DISTANCE}[\]}}])++|=-?\d+"
)
_OVERLAY = re.compile(r"<(?:\w++@|\w++:)?[\d+.-][^<>\n]{0,60}>")  # On which slides beamer shows it.
_THEOREM_NAME = re.compile(r"\[(?=[A-Z][a-z][^\[\]=]*+\])")
_KEY_VALUE = re.compile(r"\{\s*+[\w -]++=")
_PARAMETERS = re.compile(r"\s*\\([a-zA-Z@]+|.)([^{}]{0,60})(?=\{)")
_COUNT_AND_DEFAULT = re.compile(r"\s*+(?:\[(\d)\])?\s*+(?:\[([^\[\]]*+)\])?")
_VERB = re.compile(r"\{([^{}\n]*+)\}|(\S)(.{0,500}?)\2")
_BARE_PATH = re.compile(r" +([\w./-]+)")
_CONDITION = re.compile(r"\\(?:if(?!f\b|thenelse)[a-zA-Z@]*|else\b|fi\b)")
_GERMAN_SHORTHAND = re.compile(r'"(?<=[a-zA-Z]")[aous][a-z]')
_MAX_NESTED_MACROS = 20


def read(request: Request) -> Parsed:
    """Read a document, or a chapter that has no preamble. Files that it pulls in are only named."""
    source = Decoded.of(request)
    document = _Document(source.text)
    lost = None
    if (place := document.unclosed_at) is not None:
        line = source.text.count("\n", 0, place) + 1
        lost = f"from line {line:,}", f"What opens at line {line:,} is never closed. Mend it."
    return source.parsed(document.prose(), lost=lost)._replace(inputs=tuple(document.inputs))


def inputs_of(path: str) -> list[str]:
    """The files that a .tex pulls in, directly or not, from within its own folder."""
    folder = os.path.dirname(path)
    inside = Path(folder).resolve()
    found, seen = [path], {Path(path).resolve()}
    for file in found:
        try:
            inputs = read(Request("latex", file)).inputs
        except (OSError, UnreadableError):  # Its own document will say so.
            continue
        for name in inputs:
            # TeX looks beside the main file, and the import package beside the one that asks.
            bases = folder, os.path.dirname(file)
            tried = (os.path.join(base, name + end) for base in bases for end in (".tex", ""))
            if other := next(filter(os.path.isfile, tried), None):
                real = Path(other).resolve()
                if real.is_relative_to(inside) and real not in seen:
                    seen.add(real)
                    found.append(os.path.normpath(other))
    return found[1:]


class _Document:
    """Reads one file's source, and keeps its prose and the names of the files that it pulls in."""

    def __init__(self, text: str) -> None:
        self.inputs: list[str] = []
        self.unclosed_at: int | None = None
        self._german = bool(_GERMAN_SHORTHAND.search(text))
        self._pieces: list[str] = []
        self._front_matter: list[str] = []
        """What the preamble has for the title page to print."""
        self._macros: dict[str, tuple[int, str | None, str]] = {}
        """For each of the author's commands: its number of arguments, a default, and its body."""
        self._depth = 0
        self._allowance = 10 * len(text) + 100_000  # Macros that call macros can grow without end.
        self._begun = self._in_preamble = self._has_abstract = False
        self._hidden: list[tuple[int, int]] = []
        """For each open formula or drawing: how many pieces came before it, and where it began."""
        self._place = 0
        try:
            self._read(text)
        except UnclosedError:
            self.unclosed_at = self._place
        if self._hidden:
            kept, self.unclosed_at = self._hidden[0]
            del self._pieces[kept:]

    def prose(self) -> str:
        return "".join(self._pieces)

    def _read(self, text: str) -> None:
        cursor, pieces = Cursor(text), self._pieces
        closers: list[str] = []  # What each open group leaves in the text as it closes.
        apart = -1  # Where a group would be an argument that stands apart from the words around.
        while token := _TOKEN.search(text, cursor.at):
            start, first = token.start(), token[0][0]
            if start > cursor.at:
                pieces.append(self._typeset(text[cursor.at : start]))
            cursor.at = token.end()
            if first == "\\":
                self._place = self._place if self._depth else start
                if self._command(token[0][1:], cursor):
                    pieces.append(" ")
                    apart = cursor.at
            elif first == "{":
                closers.append(" " if start == apart else "")
            elif first == "}" and closers and closers.pop():
                pieces.append(" ")
                apart = cursor.at
            elif first == "$":
                pieces.append(" ")
        pieces.append(self._typeset(text[cursor.at :]))

    def _typeset(self, text: str) -> str:
        if self._german and '"' in text:
            text = re.sub(r'"(.)', lambda found: known.GERMAN.get(found[1], found[0]), text)
        text = text.replace("---", "—").replace("--", "–").replace("``", "“").replace("''", "”")
        return text.replace("~", " ").replace("&", " ")

    def _command(self, name: str, cursor: Cursor) -> bool:
        """Act on a command. True if it parts the words around it."""
        if cursor.sees("<") and name.isalpha():
            cursor.take(_OVERLAY)
        if name in known.INLINE:
            for _ in range(known.INLINE[name]):
                cursor.argument(literal=name == "href")
            cursor.take(SPACE)
        elif name in known.ACCENTS:
            self._accent(known.ACCENTS[name], cursor.argument())
        elif name in known.CHARACTERS:
            self._pieces.append(known.CHARACTERS[name])
            if name.isalpha():
                cursor.take(SPACE)
        elif name in known.LOGOS:
            self._pieces.append(name)
        elif name == "lettrine":  # A drop capital, and the rest of its word.
            self._expand(cursor.argument())
        elif name == "textsuperscript":  # The end of 2nd, or else the mark of a note.
            raised = cursor.argument()
            self._expand(" " if raised.isdigit() else raised)
        elif name in known.SETTINGS:
            self._in_preamble |= name in ("documentclass", "usepackage") and not self._begun
            for _ in range(known.SETTINGS[name]):
                cursor.argument(literal=name.endswith("url"))
            return name not in ("label", "index")
        elif self._structure(name, cursor) or self._definition(name, cursor):
            return True
        elif name in self._macros:
            self._call(name, cursor)
        else:
            self._unknown(name, cursor)
            return True
        return False

    def _structure(self, name: str, cursor: Cursor) -> bool:
        """Act on a command that decides what is read. False if it is not one."""
        if name == "begin":
            self._begin(cursor.argument(), cursor)
        elif name == "end":
            environment = cursor.argument().removesuffix("*")
            if environment == "document":
                cursor.at = len(cursor.text)
            elif environment in known.NOT_PROSE:
                self._show()
        elif name in ("[", "("):
            self._hide()
        elif name in ("]", ")"):
            self._show()
        elif name == "endinput":
            cursor.at = len(cursor.text)
        elif name == "iffalse":
            self._skip_condition(cursor)
        elif name in ("verb", "lstinline"):
            cursor.take(OPTIONS)
            if code := cursor.take(_VERB):
                self._pieces.append(" " + (code[1] or code[3] or ""))
        elif name in known.INPUTS:
            bare = cursor.take(_BARE_PATH)
            parts = [bare[1]] if bare else [cursor.argument() for _ in range(known.INPUTS[name])]
            if not self._hidden and "\\" not in (path := os.path.join(*parts).strip('" ')):
                self.inputs.append(path)
        elif self._in_preamble and known.FRONT_MATTER.fullmatch(name):
            self._has_abstract |= name.lower() == "abstract"
            self._front_matter.append(cursor.argument())
        elif name in ("maketitle", "titlepage"):
            self._print_front_matter()
        elif name == "texorpdfstring":
            self._expand(cursor.argument())
            cursor.argument()
        elif name not in ("item", "section", "subsection", "chapter"):
            return False
        elif name != "item":  # An item's label is shown, and a heading's short form is not.
            cursor.take(SPACED_OPTIONS)
        return True

    def _begin(self, environment: str, cursor: Cursor) -> None:
        name = environment.removesuffix("*")
        if name == "document" and not self._begun:
            self._begun, self._in_preamble = True, False
            self._pieces.clear()
            self._hidden.clear()
            # Some journals' classes print the title and the abstract without being asked.
            if self._has_abstract and "\\maketitle" not in cursor.text:
                self._print_front_matter()
        elif name == "abstract" and self._in_preamble:
            self._has_abstract = True
            self._front_matter.append(cursor.until(f"\\end{{{environment}}}"))
        elif name in known.NOT_PROSE:
            self._hide()
        elif name in ("figure", "table"):
            cursor.take(SPACED_OPTIONS)
        else:
            settings = known.ENVIRONMENT_SETTINGS
            for _ in range(settings.get(environment) or settings.get(name, 0)):
                cursor.argument()
            cursor.take(_OVERLAY)
            if not cursor.take(_THEOREM_NAME):
                cursor.take(OPTIONS)
        if name in known.VERBATIM:
            code = cursor.until(f"\\end{{{environment}}}")
            self._pieces.append("" if name in ("comment", "filecontents") else f"\n{code}")

    def _print_front_matter(self) -> None:
        parts, self._front_matter = self._front_matter, []
        self._expand("\n".join(["", *parts, ""]))

    def _hide(self) -> None:
        self._hidden.append((len(self._pieces), self._place))

    def _show(self) -> None:
        if self._hidden:
            del self._pieces[self._hidden.pop()[0] :]

    def _skip_condition(self, cursor: Cursor) -> None:
        depth = 1
        for word in _CONDITION.finditer(cursor.text, cursor.at):
            depth += word[0].startswith("\\if") - (word[0] == "\\fi")
            if not depth or (depth == 1 and word[0] == "\\else"):
                cursor.at = word.end()
                return
        raise UnclosedError

    def _definition(self, name: str, cursor: Cursor) -> bool:
        """Note a command that the author defines. False if this defines none."""
        if name in known.DEFINITIONS:
            macro = cursor.argument().strip().removeprefix("\\")
            shape = cursor.take(_COUNT_AND_DEFAULT)
            assert shape
            self._macros[macro] = int(shape[1] or 0), shape[2], cursor.argument()
        elif name in ("def", "gdef", "edef", "xdef") and (shape := cursor.take(_PARAMETERS)):
            self._macros[shape[1]] = shape[2].count("#"), None, cursor.argument()
        elif name in ("newenvironment", "renewenvironment"):
            for _ in range(3):
                cursor.argument()
        elif name == "let":
            cursor.argument()
            cursor.at += cursor.sees("=")
            cursor.argument()
        else:
            return False
        return True

    def _call(self, name: str, cursor: Cursor) -> None:
        count, default, body = self._macros[name]
        arguments = []
        if default is not None:
            given = cursor.take(OPTIONS)
            arguments.append(given[0][1:-1] if given and given[0] else default)
        arguments += [cursor.argument() for _ in range(count - len(arguments))]
        for number, argument in enumerate(arguments, 1):
            self._spend(body.count(f"#{number}") * len(argument))
            body = body.replace(f"#{number}", argument)
        # A command that is defined by way of its old self must not call its new one.
        definition = self._macros.pop(name)
        self._expand(body)
        self._macros.setdefault(name, definition)

    def _unknown(self, name: str, cursor: Cursor) -> None:
        """Leave its arguments to be read as prose, unless they look like settings."""
        cursor.take(OPTIONS)
        if name == "hyperref" or cursor.take(_LENGTH):
            return
        if known.REFERENCE.search(name):
            cursor.take(SPACED_OPTIONS)
            cursor.skip_arguments()
        elif (
            self._in_preamble or known.SETUP.match(name) or _KEY_VALUE.match(cursor.text, cursor.at)
        ):
            cursor.skip_arguments()

    def _accent(self, mark: str, letters: str) -> None:
        before = len(self._pieces)
        self._expand(letters)
        letters = "".join(self._pieces[before:]).replace("ı", "i").replace("ȷ", "j")
        accented = letters[0] + mark + letters[1:] if letters.strip() else " "
        self._pieces[before:] = [unicodedata.normalize("NFC", accented)]

    def _expand(self, text: str) -> None:
        self._spend(len(text) + 1)
        self._depth += 1
        self._read(text)
        self._depth -= 1

    def _spend(self, characters: int) -> None:
        self._allowance -= characters
        if self._allowance < 0 or self._depth > _MAX_NESTED_MACROS:
            raise UnreadableError("Its commands expand without end. Read it as text.")
