"""The simple commands of a script, wherever in it they are.

The tree is trusted for what is quoted, what is a comment, and where a substitution ends. It is not trusted
for which words make a command: it gives `reset --hard` in `git >log reset --hard` to the redirection, and
sometimes joins two lines. So we walk its tokens in order. Tokens that touch are one word, and a separator or
a new line ends a command. A token that no shell would accept means that the script was misread.

A group, such as a loop or a subshell, is a command without words. It takes the pipe and the redirections,
and feeds its members.
"""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from scenes.hold.budget import Budget
from scenes.hold.command import Command
from scenes.hold.disguise import CLOSING, CONTINUING, OPENING, disguised
from scenes.hold.heredocs import Heredoc, split
from scenes.hold.literal import literal_words
from scenes.hold.parser import ParseError, statements
from scenes.hold.quoting import unescape_bare, unescape_c, unescape_quoted
from scenes.hold.rough import rough_commands

MAX_GUESSES = 3
SUBSTITUTED = "$_"  # This stands in a word for the output of a substitution.

_SEPARATORS = {";", "&", "&&", "||", "(", ")", "{", "}", "!"}
_REDIRECTIONS = {"<", ">", ">>", "&>", "&>>", "<&", ">&", ">|"}
_HEREDOCS = ("<<", "<<-")
_GROUPS = {"subshell", "compound_statement"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
_EXPRESSIONS = {"expansion", "simple_expansion", "arithmetic_expansion", "brace_expression"}
_EXPRESSIONS |= {"binary_expression", "unary_expression", "postfix_expression"}
_INERT = {"raw_string", "ansi_c_string", "comment"}

_BARE_WORDS = re.compile(r"""(?>[^\t\n\\;&|<>()`'"]++|\\.)*+""", re.DOTALL)
_UP_TO_A_SPACE = re.compile(r"(?>[^ \\]++|\\.?)++| ", re.DOTALL)
_NO_SUBSTITUTION = re.compile(r"(?>[^\\`$]++|\\.|\$(?!\())*+", re.DOTALL)


def commands_in(script: str, budget: Budget) -> list[Command]:
    parsed = parsed_commands(script, budget)
    return rough_commands(script, budget) if parsed is None else parsed


def parsed_commands(script: str, budget: Budget) -> list[Command] | None:
    """None if it does not parse.

    Only a parse tells whether a `<<` is quoted, and a parse needs the here-documents taken out.
    So we guess which are real, and parse until the tree agrees with the guess.
    """
    if words := literal_words(script, budget):
        return [Command(words=words)]
    real: set[int] | None = None
    for _ in range(MAX_GUESSES):
        code, heredocs = split(script, real, budget)
        taken_out = {heredoc.place for heredoc in heredocs.values() if heredoc.body is not None}
        walk, depth = _Walk(code, heredocs, budget), budget.depth
        try:
            walk.read()
        except ParseError:
            budget.depth = depth
            if real is not None or not taken_out:
                break
            real = set()
        else:
            if walk.operators == taken_out:
                return walk.commands
            real = walk.operators
    return None


@dataclass(slots=True)
class _Place:
    """Where the walk is within one group or substitution."""

    inherited: list[Command]  # what feeds every command here
    command: Command
    first: int  # how many commands had been read when it began
    is_block: bool = False  # A keyword opened it, so a keyword closes it.
    members: list[Command] = field(default_factory=list)  # those inside `command`, if it stands for a group
    word: str | None = None
    redirection: str = ""  # the operator that the word follows, if any


class _Walk:
    def __init__(self, code: str, heredocs: dict[int, Heredoc], budget: Budget) -> None:
        self.commands: list[Command] = []
        self.operators: set[int] = set()  # the places of the here-documents that the tree has
        self._code, self._heredocs, self._budget = code, heredocs, budget
        self._position = 0  # the end of the last token
        self._here = _Place([], Command(), first=0)
        self._outside: list[_Place] = []

    def read(self) -> None:
        for node in statements(disguised(self._code, self._budget), self._budget):
            self._visit(node)
        self._skip_to(len(self._code))
        self._end_command()
        if self._outside:
            raise ParseError

    def _visit_children(self, node: Node) -> None:
        self._descend(node)
        for child in node.children:
            self._visit(child)
        self._budget.ascend()

    def _descend(self, node: Node) -> None:
        self._budget.spend(1 + node.child_count * 1.5)
        self._budget.descend()

    def _visit(self, node: Node) -> None:
        kind, (start, end) = node.type, node.byte_range
        if start != self._position:
            self._skip_to(start)
        text = self._code[start:end]
        if text in CLOSING and self._here.is_block and self._is_between_words() and not self._has_begun():
            self._leave_group(is_block=True)
        elif kind == "command" and self._is_between_words() and (words := literal_words(text, self._budget)):
            # Most commands are this plain, and need no walk.
            self._here.word = words.pop()
            self._here.command.words += words
        elif kind in _GROUPS:
            self._enter_group(is_block=False)
            self._visit_children(node)
            self._leave_group(is_block=False)
        elif kind in _SUBSTITUTIONS:
            self._substitution(node)
            self._add(SUBSTITUTED)
        elif kind == "string":
            self._add(unescape_quoted(self._expand(node)[1:-1], self._budget))
        elif kind in _EXPRESSIONS:
            self._add(self._expand(node))
        elif node.child_count:
            self._visit_children(node)
            return
        else:
            self._position = end
            self._token(kind, text, start)
            return
        self._position = end

    def _token(self, kind: str, text: str, start: int) -> None:
        if kind == "raw_string":
            self._add(text[1:-1])
        elif kind in _SEPARATORS:
            self._end_command()
        elif kind in ("|", "|&"):
            sources = [self._here.command, *self._here.members]
            self._end_command()
            self._here.command.sources += sources
        elif kind in _REDIRECTIONS:
            self._redirect(text, start)
        elif kind == "ansi_c_string":
            self._add(unescape_c(text[2:-1], self._budget))
        elif kind == "comment":
            if self._here.word is not None:  # A # in the middle of a word starts no comment.
                raise ParseError
        elif kind in ("((", "))"):
            self._add(":")  # Arithmetic is as harmless as the command that does nothing.
            self._end_word()
        elif kind not in ("file_descriptor", ">&-", "<&-", "$"):
            self._bare_words(text)

    def _bare_words(self, text: str) -> None:
        self._budget.spend(1 + len(text) / 50 + text.count(" "))
        if not _BARE_WORDS.fullmatch(text):
            raise ParseError
        for piece in _UP_TO_A_SPACE.findall(text):
            if piece == " ":
                self._end_word()
            else:
                self._add(unescape_bare(piece, self._budget))

    def _skip_to(self, start: int) -> None:
        gap = self._code[self._position : start]
        self._position = start
        if gap == " ":
            self._end_word()
            return
        self._budget.spend(1 + len(gap) / 50)
        for number, line in enumerate(gap.replace("\\\n", "").split("\n")):
            if number or line:
                self._end_word()
            # A command that has not begun goes on over the line, as it does after a pipe.
            if number and self._has_begun():
                self._end_command()
            for keyword in line.split():
                self._keyword(keyword)
            self._budget.spend(0.5)

    def _keyword(self, keyword: str) -> None:
        """The parser was shown blanks here, so the keyword is in the gap between two tokens."""
        self._budget.spend(1)
        if keyword in (";;", "("):  # The parenthesis is the first of a function's two.
            self._end_command()
        elif keyword not in OPENING | CONTINUING or self._has_begun():
            raise ParseError
        elif keyword in OPENING:
            self._enter_group(is_block=True)
            if keyword in ("for", "case"):
                self._here.command.words.append(":")  # Their words are text, as this command's are.

    def _redirect(self, operator: str, start: int) -> None:
        self._end_word()
        self._budget.spend(4)
        if self._code.startswith(("<<<", "<<-"), start):  # The parser was shown only two characters of it.
            operator, self._position = self._code[start : start + 3], start + 3
        if operator in _HEREDOCS:
            self._heredoc(start)
        self._here.redirection = operator

    def _heredoc(self, start: int) -> None:
        if start not in self._heredocs:
            raise ParseError
        place, body, expands = self._heredocs[start]
        self.operators.add(place)
        if body is None:
            return
        if expands and ("$(" in body or "`" in body):
            self._substitutions_in(body)
        self._here.command.documents.append(unescape_quoted(body, self._budget) if expands else body)

    def _substitutions_in(self, body: str) -> None:
        """A body expands as it would between double quotes, so we parse it as that."""
        self._budget.spend(len(body) / 100 + body.count("\n") / 5)
        plain = body.replace("\\\\", "").replace("\\`", "").replace("\\$", "")
        lines = [line for line in plain.split("\n") if "$(" in line or "`" in line]
        self._budget.spend(len(lines))
        if any(line.count("(") != line.count(")") or line.count("`") % 2 for line in lines):
            lines = [plain]  # A substitution goes on over several lines.
        quoted = "\n".join(f': "{line} "' for line in lines)
        # A double quote is plain text outside a substitution, and quotes inside one. We read it both ways.
        unquoted = "\n".join(': "' + line.replace('"', " ") + ' "' for line in lines)
        for script in dict.fromkeys([unquoted, quoted]):
            inner = commands_in(script, self._budget)
            self.commands += inner
            self._here.command.sources += inner

    def _enter_group(self, is_block: bool) -> None:
        self._end_word()
        if self._here.command.words:
            self._end_command()
        self._enter([self._here.command], is_block)

    def _leave_group(self, is_block: bool) -> None:
        members = self._leave(is_block)
        self._here.members = members

    def _substitution(self, node: Node) -> None:
        text = self._code[node.start_byte : node.end_byte]
        if text.endswith("`") and "\\`" in text:
            raise ParseError  # The grammar does not know that backticks nest.
        is_output = text.startswith(">(")
        self._enter([self._here.command] if is_output else self._here.inherited, is_block=False)
        self._descend(node)
        opening, *children, closing = node.children
        self._position = opening.end_byte
        for child in children:
            self._visit(child)
        self._skip_to(closing.start_byte)
        self._budget.ascend()
        inner = self._leave(is_block=False)
        if not is_output:
            self._here.command.sources += inner

    def _enter(self, sources: list[Command], is_block: bool) -> None:
        self._budget.spend(5)
        self._outside.append(self._here)
        self._here = _Place(sources, Command(list(sources)), len(self.commands), is_block)

    def _leave(self, is_block: bool) -> list[Command]:
        """Goes back to the command that was interrupted, and returns those read meanwhile."""
        if self._here.is_block != is_block:
            raise ParseError
        self._end_command()
        inner = self.commands[self._here.first :]
        self._budget.spend(len(inner) / 20)
        self._here = self._outside.pop()
        return inner

    def _expand(self, node: Node) -> str:
        """The node's text, once the substitutions in it have been read and replaced."""
        position, end = node.byte_range
        text = self._code[position:end]
        self._budget.spend(1 + len(text) / 200)
        if node.type in _INERT or not ("(" in text or "`" in text):
            return text
        if node.type in _SUBSTITUTIONS:
            self._substitution(node)
            return SUBSTITUTED
        self._budget.spend(len(text) / 100 + (text.count("\\") + text.count("$")) / 10)
        if node.type == "string" and _NO_SUBSTITUTION.fullmatch(text):
            return text
        if not node.child_count and node.is_named and not _NO_SUBSTITUTION.fullmatch(text):
            raise ParseError
        self._descend(node)
        pieces = []
        for child in node.children:
            pieces += [self._code[position : child.start_byte], self._expand(child)]
            position = child.end_byte
        self._budget.ascend()
        return "".join(pieces) + self._code[position:end]

    def _is_between_words(self) -> bool:
        return self._here.word is None and not self._here.redirection

    def _has_begun(self) -> bool:
        command = self._here.command
        return bool(command.words or self._here.members or command.documents or command.redirections)

    def _add(self, text: str) -> None:
        self._here.word = (self._here.word or "") + text

    def _end_word(self) -> None:
        if self._here.word is None:
            return
        word = self._here.word.removesuffix("\r")
        if not self._here.redirection:
            self._here.command.words.append(word)
        else:
            self._here.command.redirect(self._here.redirection, word)
        if self._here.redirection == "<<<":
            self._here.command.documents.append(word)
        self._here.word, self._here.redirection = None, ""

    def _end_command(self) -> None:
        self._end_word()
        self._here.redirection = ""
        if self._has_begun():
            if not (self._here.command.words or self._here.members):  # `> file` does what `: > file` does.
                self._here.command.words.append(":")
            self._budget.spend(2)
            self.commands.append(self._here.command)
            self._here.command, self._here.members = Command(list(self._here.inherited)), []
