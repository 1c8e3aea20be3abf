"""Helix with no plugin, used by keys alone."""

import subprocess
import time
import tomllib
import unittest
from contextlib import suppress
from pathlib import Path

from pane import Pane, call, shell

MENU = "Ropewalk: show request"


def ropewalk(pane: Pane, *arguments: str) -> str:
    return subprocess.check_output(
        ["ropewalk", *arguments],
        env=pane.environment,
        cwd=pane.project,
        stdin=subprocess.DEVNULL,
        text=True,
    )


def servers_of(pane: Pane, language: str) -> list[str]:
    health = subprocess.check_output(["hx", "--health", language], env=pane.environment, text=True)
    rows = health.split("Configured debug")[0].splitlines()[1:]
    return [row.split()[1].removesuffix(":") for row in rows]


def leave_insert_mode(pane: Pane) -> None:
    pane.press("Escape")
    pane.expect(" NOR ")


def start(pane: Pane, file: str) -> None:
    # With this list, no other language server that the machine may have takes part.
    languages = pane.home / ".config/helix/languages.toml"
    languages.parent.mkdir(parents=True)
    languages.write_text('[[language]]\nname = "python"\nlanguage-servers = []\n')
    ropewalk(pane, "setup", "helix")
    pane.send(f"hx {file}")
    pane.wait("a server with a document", lambda: list(pane.home.glob(".ropewalk/links/*/*.sock")))


def act(pane: Pane, first: str, title: str) -> None:
    """Chooses a code action from a menu that starts with `first`."""
    pane.press("Space", "a")
    pane.expect(first, title)
    rows = pane.screen().splitlines()
    top = next(number for number, row in enumerate(rows) if first in row)
    steps = next(number for number, row in enumerate(rows[top:]) if title in row)
    pane.press(*["Down"] * steps, "Enter")
    pane.wait("end of the menu", lambda: first not in pane.screen())


def ask(pane: Pane, text: str) -> None:
    pane.press("Space", "i")
    pane.expect('ropewalk.ask ""')
    pane.send(text)


def save(pane: Pane, file: Path, expected: bytes) -> None:
    def is_saved() -> bool:
        # Helix moves the file aside while it writes.
        with suppress(FileNotFoundError):
            return file.read_bytes() == expected
        return False

    pane.send(":w")
    pane.wait("the save", is_saved)


class Helix(unittest.TestCase):
    def test_the_story(self) -> None:
        changes = [
            call("edit", path="prices.py", old="- discount_percent", new="* 9 // 10"),
            call("edit", path="prices.py", old="in cents", new="in pennies"),
            call("edit", path="test_prices.py", old="class Total", new="class Discount"),
            call("write", path="NOTES.md", content="Percent.\n"),
        ]
        reply = "Reading it now. " + "More words follow. " * 8 + "That is all."
        with shell(
            {"text": reply, "pace": 0.08, **call("read", path="prices.py")},
            {"calls": [step["calls"][0] for step in changes]},
            call("bash", command="python3 -m unittest"),
            {"text": "It passes."},
            {"text": "Pondering", "hang": True},
            columns=170,
        ) as pane:
            prices = pane.project / "prices.py"
            before = prices.read_text()
            start(pane, "prices.py")
            pane.press("g", "e", "o")
            pane.press("-l", "# unsaved 😀")
            leave_insert_mode(pane)

            pane.press("Space", "I")
            pane.expect("mock · coder · suggest")
            pane.press("i", "Fix the discount")
            leave_insert_mode(pane)
            act(pane, "Ropewalk: send", "Ropewalk: send")
            pane.expect("Reading it now.")
            pane.press("C-w", "h", "A")
            for key in " and typed on":
                pane.press("-l", key)
                time.sleep(0.05)
            leave_insert_mode(pane)
            pane.expect("**Waiting:** Change 3 files", "# unsaved 😀 and typed on")
            self.assertIn("# unsaved 😀", pane.told()[-1]["content"])

            pane.press("6", "g", "g")
            act(pane, MENU, "Accept this hunk")
            pane.press("1", "g", "g")
            act(pane, MENU, "Reject this hunk")
            act(pane, MENU, "Allow all but the rejected hunks")
            pane.expect("**Waiting:** Run python3 -m unittest", "return subtotal * 9 // 10")
            act(pane, MENU, "Allow: Run")
            pane.expect("**Waiting:** Save prices.py first")
            self.assertEqual(prices.read_text(), before)
            pane.send(":w")
            pane.expect("It passes.")
            self.assertTrue(pane.told()[-1]["content"].endswith("OK\n"))
            mine = before + "# unsaved 😀 and typed on\n"
            self.assertEqual(prices.read_text(), mine.replace("- discount_percent", "* 9 // 10"))

            ask(pane, "Think")
            pane.expect("Pondering")
            act(pane, "Ropewalk: open chat", "Ropewalk: stop")
            pane.expect("Stopped.")

            act(pane, "Ropewalk: open chat", "Ropewalk: undo")
            pane.expect("Undid the changes", "return subtotal - discount_percent")
            save(pane, prices, mine.encode())
            self.assertFalse((pane.project / "NOTES.md").exists())
            self.assertIn("class Total", (pane.project / "test_prices.py").read_text())

    def test_the_chat_keeps_to_one_split_and_x_leaves_it(self) -> None:
        with shell({"text": "Hello there."}, columns=170) as pane:
            start(pane, "prices.py")
            pane.press("Space", "I")
            pane.expect("mock · coder · suggest")
            pane.press("Space", "I")
            ask(pane, "Hello")
            pane.expect("Hello there.", "chat.ropewalk.md [+]")
            self.assertEqual(pane.screen().count("## Hello"), 1)
            pane.send(":q")
            pane.send(":q")
            pane.expect("1 unsaved buffer")
            pane.send(":x")
            pane.expect_shell()

    def test_the_terminal_client_in_the_next_pane_edits_an_unsaved_buffer(self) -> None:
        with shell(
            call("edit", path="crlf.py", old="draft", new="final\nmore"),
            {"text": "Edited."},
            columns=170,
        ) as pane:
            file = pane.project / "crlf.py"
            file.write_bytes(b"one\r\n")
            start(pane, "crlf.py")
            pane.press("o", "draft")
            leave_insert_mode(pane)
            pane.tmux("split-window", "-h", "-c", str(pane.project), "sh", "-i")
            pane.start()
            pane.send("Finish it")
            pane.answer("? Edit crlf.py", "y")
            pane.expect("Edited.")
            self.assertEqual(file.read_bytes(), b"one\r\n")
            pane.tmux("last-pane")
            pane.expect("final")
            save(pane, file, b"one\r\nfinal\r\nmore\r\n")

    def test_a_stray_carriage_return_misplaces_neither_typing_nor_edits(self) -> None:
        with shell() as pane:
            file = pane.project / "stray.py"
            file.write_bytes(b"one\rtwo\nthree\n")
            start(pane, "stray.py")
            pane.press("j", "o", "draft")
            leave_insert_mode(pane)
            change = '{"path": "stray.py", "old": "three\\ndraft", "new": "3\\nfinal"}'
            ropewalk(pane, "tool", "run", "edit", change)
            save(pane, file, b"one\rtwo\n3\nfinal\n")

            pane.press("g", "g", "l", "l", "l", "d")
            pane.expect("onetwo")
            read = ropewalk(pane, "tool", "run", "read", '{"path": "stray.py"}')
            self.assertEqual(read.split(), ["onetwo", "3", "final"])

    def test_setup_adds_its_keys_to_an_inline_table(self) -> None:
        with shell() as pane:
            config = pane.home / ".config/helix/config.toml"
            config.parent.mkdir(parents=True)
            mine = '[keys.normal]\n# Mine\nspace = { w = ":w" } # save\nX = "extend_line_above"\n'
            config.write_text(mine)
            ropewalk(pane, "setup", "helix")
            keys = tomllib.loads(config.read_text())["keys"]["normal"]
            self.assertEqual((list(keys["space"]), keys["X"]), ([*"wiI"], "extend_line_above"))
            ropewalk(pane, "setup", "helix", "--remove")
            self.assertEqual(tomllib.loads(config.read_text()), tomllib.loads(mine))
            self.assertIn("# Mine\n[keys.normal.space] # save\n", config.read_text())

    def test_setup_joins_languages_and_servers_that_are_written_inline(self) -> None:
        mine = """# Mine
language = [
  # Python
  { name = "python", language-servers = ["own"] },
  { name = "rust", auto-format = false } # Rust
] # The end
language-server = { own = { command = "own" } }
use-grammars = { except = ["wren"] }
"""
        with shell() as pane:
            languages = pane.home / ".config/helix/languages.toml"
            languages.parent.mkdir(parents=True)
            languages.write_text(mine)
            ropewalk(pane, "setup", "helix")
            self.assertEqual(servers_of(pane, "python"), ["own", "ropewalk"])
            self.assertEqual(servers_of(pane, "rust"), ["rust-analyzer", "ropewalk"])
            ropewalk(pane, "setup", "helix", "--remove")
            self.assertEqual(tomllib.loads(languages.read_text()), tomllib.loads(mine))
            for comment in ["# Mine", "# Python", "# Rust", "# The end"]:
                self.assertIn(comment, languages.read_text())

    def test_setup_keeps_the_users_files_and_remove_restores_them(self) -> None:
        files = {
            "config.toml": '# Mine\r\ntheme = "onedark"\r\n\r\n[keys.normal.space]\r\ni = ":w" # save\r\n',
            "languages.toml": '# Python\n[[language]]\nname = "python"\nlanguage-servers = ["ruff"] # only\n',
        }
        with shell() as pane:
            folder = pane.home / ".config/helix"
            folder.mkdir(parents=True)
            for name, text in files.items():
                (folder / name).write_bytes(text.encode())
            self.assertIn("Your own `i` stays", ropewalk(pane, "setup", "helix", "--auto-save"))
            self.assertIn("auto-save", (folder / "config.toml").read_text())
            self.assertEqual(
                (folder / "languages.toml.before-ropewalk-1").read_text(), files["languages.toml"]
            )
            for language, servers in {
                "python": ["ruff"],
                "rust": ["rust-analyzer"],
                "diff": [],
            }.items():
                self.assertEqual(servers_of(pane, language), [*servers, "ropewalk"])

            languages = (folder / "languages.toml").read_text()
            (folder / "languages.toml").write_text(
                languages.replace('"rust-analyzer", ', '"rls", ')
            )
            self.assertIn("have changed since the set-up", ropewalk(pane, "doctor"))
            ropewalk(pane, "setup", "helix", "--remove")
            self.assertEqual({name: (folder / name).read_bytes().decode() for name in files}, files)
