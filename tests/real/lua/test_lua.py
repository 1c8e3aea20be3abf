"""Lua in the real terminal client, used by keys alone."""

import os
import re
import signal
import subprocess
import unittest

from pane import IDLE, Pane, shell

NORMAL, INSERT = "─ NORMAL ─", "─ INSERT ─"


def ropewalk(pane: Pane, *arguments: str) -> str:
    """Runs a subcommand, and returns its stderr."""
    return subprocess.run(
        [os.environ["ROPEWALK"], *arguments],
        env=pane.environment,
        cwd=pane.project,
        input="",
        capture_output=True,
        text=True,
        timeout=40,
        check=False,
    ).stderr


def start_with_vim(pane: Pane) -> None:
    ropewalk(pane, "extension", "add", "official:vim-mode")
    pane.start()
    pane.expect(INSERT)


def save(pane: Pane, name: str, code: str) -> None:
    file = pane.project / ".ropewalk" / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(code)


class Terminal(unittest.TestCase):
    def test_vim_mode_drops_no_key_of_one_long_burst(self) -> None:
        with shell({"text": "Got it."}) as pane:
            start_with_vim(pane)
            # Each round goes through both modes four times, and leaves one word.
            rounds = (f"Abad wörd{n}x \x1bhxbbcwgood\x1bbdwA!\x1bu" for n in range(100))
            keys = "\x1b" + "".join(rounds)
            pane.press("-l", keys)
            pane.expect("wörd99", NORMAL)
            pane.press("Enter")
            pane.expect("Got it.", INSERT)
            words = " ".join(f"wörd{n}" for n in range(100))
            self.assertEqual(pane.told()[-1]["content"], words)

    def test_a_selection_shows_and_its_change_is_repeated(self) -> None:
        with shell() as pane:
            start_with_vim(pane)
            pane.press("-l", "one two three\x1b0ve")
            pane.expect("─ VISUAL ─")
            reversed_word = re.compile(r"7m(\x1b\[\d+m)*one\x1b")
            pane.wait("selection", lambda: reversed_word.search(pane.tmux("capture-pane", "-pe")))
            pane.press("-l", "csix\x1bw.")
            pane.expect("› six six three\n", NORMAL)

    def test_keys_wait_in_order_for_a_server_that_is_slow(self) -> None:
        with shell() as pane:
            start_with_vim(pane)
            os.kill(server := pane.server(), signal.SIGSTOP)
            pane.press("-l", "one two")
            pane.expect("› one two\n")
            pane.press("Escape")
            for key in "bcwsix":
                pane.press("-l", key)
            self.assertIn("› one two\n", pane.screen())
            os.kill(server, signal.SIGCONT)
            pane.expect("› one six\n", INSERT)

    def test_esc_still_cancels_and_a_restarted_server_keeps_the_draft(self) -> None:
        with shell({"text": "Pondering", "hang": True}) as pane:
            start_with_vim(pane)
            pane.send("Think")
            pane.expect("Pondering")
            pane.press("-l", "next")
            pane.press("Escape")
            pane.expect(NORMAL, "esc cancels")
            pane.press("Escape")
            pane.expect("! Cancelled", "› next\n")
            os.kill(pane.server(), signal.SIGKILL)
            pane.expect("The session is resumed", INSERT)
            pane.press("-l", "\x1bA one")
            pane.expect("› next one\n")

    def test_a_projects_extension_works_from_trust_on_and_changes_each_buffer(self) -> None:
        code = """
            ropewalk.register_command('fill', 'Fill the buffers', function(text)
              for _, name in ipairs({'transcript', 'thinking', 'tools', 'status', 'composer'}) do
                ropewalk.buf.set_text(name, name .. ' ' .. text .. '\\27[2J')
              end
            end)
            ropewalk.keymap.set('f2', function() ropewalk.buf.set_cursor(0) end)"""
        with shell() as pane:
            save(pane, "extensions/fill.lua", code)
            pane.start()
            pane.expect("not trusted")
            pane.send("/trust")
            pane.expect("is trusted until", IDLE)
            pane.send("/fill here")
            pane.expect(
                "transcript here", "thinking here", "tools here", "─ status here", "› composer here"
            )
            pane.press("F2", "x")
            pane.expect("› xcomposer here", "is trusted until")
            pane.press("C-o")
            pane.wait("emptied view", lambda: "is trusted until" not in pane.screen())
            pane.expect("transcript here")


class Limit(unittest.TestCase):
    def test_a_plugin_that_loops_is_stopped_after_30_s(self) -> None:
        with shell() as pane:
            save(pane, "plugins/spin.lua", "return {execute = function()\nwhile true do end end}")
            ropewalk(pane, "trust")
            self.assertIn("spin.lua:2: stopped after 30 s", ropewalk(pane, "prompt", "/spin"))
