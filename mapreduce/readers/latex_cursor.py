"""A place in LaTeX source, and the ways to take a command's arguments from there."""

import re

_GAP = r"(?:[ \t]|%[^\n]*+\n)*+(?:\n(?:[ \t]|%[^\n]*+\n)*+)?+"
SPACE = re.compile(_GAP)
_BRACKETS = r"\[(?:[^\[\]{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\]"
OPTIONS = re.compile(rf"\*?(?:{_BRACKETS})*+")
SPACED_OPTIONS = re.compile(rf"\*?(?:{_GAP}{_BRACKETS}|\([lr]+\))*+{_GAP}")
_BRACE = re.compile(r"\\.|%[^\n]*+|[{}]", re.S)
_ONE_TOKEN = re.compile(r"\\[a-zA-Z@]++[ \t]*+|\\?.|", re.S)


class UnclosedError(Exception):
    """A group or an environment goes on to the end of the file."""


class Cursor:
    """A place in LaTeX source, from which arguments are taken."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def sees(self, text: str) -> bool:
        return self.text.startswith(text, self.at)

    def until(self, end: str) -> str:
        if (stop := self.text.find(end, self.at)) < 0:
            raise UnclosedError
        passed, self.at = self.text[self.at : stop], stop + len(end)
        return passed

    def argument(self, literal: bool = False) -> str:
        """A group without its braces, or one token. In a `literal` one, % starts no comment."""
        self.take(SPACED_OPTIONS)
        if not self.sees("{"):
            token = None if self.sees("}") else self.take(_ONE_TOKEN)
            return token[0] if token else ""
        if literal:
            return self.until("}")[1:]
        depth = 0
        for brace in _BRACE.finditer(self.text, self.at):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                group, self.at = self.text[self.at + 1 : brace.start()], brace.end()
                return group
        raise UnclosedError

    def skip_arguments(self) -> None:
        """Pass as many as there are."""
        while self.take(OPTIONS) and self.sees("{"):
            self.argument()
