"""Reading a process's command line: what it runs, with which flags, and how much of that may be shown."""

from __future__ import annotations

import os
import re
import shlex
from itertools import dropwhile
from typing import Iterator, NamedTuple

_SHELL, _PYTHON = r"(ba|da|a|k|z)?sh", r"(python|pypy)[0-9.]*[dmt]?"
_OTHER_INTERPRETER = r"(perl|ruby|node)[0-9.]*|Rscript"
_PREFIX = r"\w+=.*|exec|env|nohup|then|else|do"
_INIT = r"tini(-static)?|dumb-init|docker-init|catatonit"
_REDIRECTION = r"(?:(?<!\S)\d+|&)?[<>]+[&|]?"
_SECRET = r"[=@]|:."  # key=value, a URL, user:password; not VLLM::Worker
# The device plugin's flags. Go gives a flag the next word unless it is a boolean.
_BOOLEANS = (
    r"fdFlag|volcanoType|version|autoStowing|presetVirtualDevice|use[A-Z0-9]\w+|dealWatchHandler|checkCachedPods"
    r"|enable\S+|getPodFromKubelet"
)
_WITH_VALUE = r"logFile|edgeLogFile|softShareDevConfigDir|shareDevCount|hotReset|logLevel"


class Interpreted(NamedTuple):
    script: int | None = None  # its position
    module: str | None = None
    code: str | None = None  # what a shell was given with -c


def _shell(argv: list[str]) -> Interpreted:
    letters, position = "", 1
    while position < len(argv) and argv[position].startswith(("-", "+")):
        word = argv[position]
        letters += "" if word.startswith("--") else word
        position += 2 if re.fullmatch(r"[-+]\w*[oO]|--rcfile|--init-file", word) else 1
    if position >= len(argv) or "s" in letters:
        return Interpreted()
    return Interpreted(code=argv[position]) if "c" in letters else Interpreted(position)


def _python(argv: list[str]) -> Interpreted:
    words = iter(enumerate(argv[1:], 1))
    for position, word in words:
        if not word.startswith("-"):
            return Interpreted(position)
        option = re.fullmatch(r"(?s)(?:-[a-zA-Z]*?([cmWX])|--check-hash-based-pycs)(.*)", word)
        if word == "-" or (option and option[1] == "c"):
            break
        value = (option[2] or next(words, (0, ""))[1]) if option else ""
        if option and option[1] == "m":
            return Interpreted(module=value)
    return Interpreted()


def _interpreted(argv: list[str]) -> Interpreted:
    name = os.path.basename(argv[0]).lstrip("-")
    if re.fullmatch(_SHELL, name):
        return _shell(argv)
    if re.fullmatch(_PYTHON, name):
        return _python(argv)
    if re.fullmatch(_OTHER_INTERPRETER, name) and argv[1:] and not argv[1].startswith("-"):
        return Interpreted(1)
    return Interpreted()


def _commands(code: str) -> Iterator[list[str]]:
    # Before Python 3.8, shlex finds no operator inside a word.
    code = re.sub(_REDIRECTION, " > ", code.replace("\\\n", " "))
    lexer = shlex.shlex(re.sub(r"([;&|()\n])", r" \1 ", code), posix=True)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    words: list[str] = []
    try:
        for word in lexer:
            if word == ">":
                lexer.get_token()
            elif word not in set(";&|()\n"):
                words.append(word)
            else:
                yield words
                words = []
    except ValueError:
        pass  # an open quote: the words up to it
    yield words


def programs(argv: list[str]) -> Iterator[list[str]]:
    """What a process runs, each with its arguments: an interpreter's script, or the commands of `sh -c`."""
    if re.fullmatch(_INIT, os.path.basename(argv[0])):
        after = argv.index("--") + 1 if "--" in argv and argv[1].startswith("-") else 1
        argv = list(dropwhile(lambda word: word.startswith("-"), argv[after:])) or argv
    found = _interpreted(argv)
    if found.code is None:
        yield argv[found.script or 0 :]
        return
    for words in _commands(found.code):
        command = list(dropwhile(lambda word: re.fullmatch(_PREFIX, word), words))
        yield from programs(command) if command else ()


def go_flags(arguments: list[str], subcommands: bool = False) -> dict[str, str]:
    """As Go's flag package reads them. A flag that is not known takes the next word unless that is a flag too."""
    flags, position = {}, 0
    while position < len(arguments):
        found = re.fullmatch(r"(?s)--?([^-=][^=]*)(?:=(.*))?", arguments[position])
        if not found and subcommands and arguments[position] != "--":
            position += 1
            continue
        if not found:
            break
        name, value, position = found[1], found[2], position + 1
        following = arguments[position : position + 1]
        may_take = value is None and following and not re.fullmatch(_BOOLEANS, name)
        if may_take and (re.fullmatch(_WITH_VALUE, name) or not following[0].startswith("-")):
            value, position = following[0], position + 1
        flags[name] = "true" if value is None else value
    return flags


def harmless(text: str) -> str:
    """The first word without control characters, or nothing if it looks like a setting or an address."""
    word = "".join(each if each.isprintable() else "?" for each in "".join(text.split()[:1]))
    return "" if re.search(_SECRET, word.replace("::", "")) else word[:120]


def shown(argv: list[str]) -> str:
    """The program and its script or module. Never an argument, since any can hold a secret."""
    # A process that sets its own title puts all of it in the first word.
    argv = argv if len(argv[0].split()) < 2 else argv[0].split()
    found, program = _interpreted(argv), harmless(argv[0])
    what = harmless(argv[found.script] if found.script else found.module or "")
    return " ".join([program, *["-m"] * bool(found.module), what]) if program and what else program
