// One sitting in real VS Code, scene by scene. Each scene brings the model's replies that it needs.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Editor } from "./editor.mts";
import { here, launch, type Step, variable } from "./launch.mts";

const scenes: { name: string; steps: Step[]; play: (editor: Editor) => Promise<void> }[] = [];
const scene = (name: string, steps: Step[], play: (editor: Editor) => Promise<void>) =>
  scenes.push({ name, steps, play });
const call = (name: string, args: object) => ({ name, arguments: args });
const edit = (path: string, old: string, replacement: string) =>
  call("edit", { path, edits: [{ old, new: replacement }] });

scene("nothing starts until the folder is trusted", [], async (editor) => {
  await editor.statusItem.click();
  await editor.button("Manage workspace trust").click();
  await editor.page.getByRole("button", { name: "Trust", exact: true }).click();
  await editor.composer.waitFor();
  await editor.page.getByRole("button", { name: "Close Modal Editor" }).click();
});

scene("the project's settings choose neither the program nor the mode", [], async (editor) => {
  await editor.statusItem.getByText("Ropewalk: suggest").waitFor();
});

const TYPED = "// TODO: discount codes";
const TYPED_LATER = ", such as SPRING10";

scene(
  "the model reads unsaved text, and typing goes on while it replies",
  [
    {
      calls: [
        call("read", { path: "src/cart.js" }),
        call("read", { path: "src/receipt.js" }),
        call("read", { path: "test/cart.test.js" }),
      ],
    },
    {
      text: "I will give `total` an optional **discount code**, pass it on from the receipt, and cover it with a test.",
      pace: 0.15,
      calls: [
        call("edit", {
          path: "src/cart.js",
          edits: [
            {
              old: "export function total(items) {",
              new: "const CODES = { SPRING10: 0.1 };\n\nexport function total(items, code) {",
            },
            { old: "  return sum;", new: "  return Math.round(sum * (1 - (CODES[code] ?? 0)));" },
          ],
        }),
        edit("src/receipt.js", "export function receipt(items) {", "export function receipt(items, code) {"),
        edit(
          "test/cart.test.js",
          "900);\n});",
          '900);\n});\n\ntest("takes a discount off", () => {\n  assert.equal(total([tea], "SPRING10"), 810);\n});',
        ),
      ],
    },
  ],
  async (editor) => {
    await editor.open("cart.js");
    await editor.typeAtEnd("cart.js", TYPED);
    await editor.ask("Do what the TODO says");
    await editor.chat.getByText("I will give").waitFor();
    await editor.typeAtEnd("cart.js", TYPED_LATER);
    await editor.button("Review").waitFor();
    await editor
      .text("cart.js")
      .getByText(TYPED + TYPED_LATER)
      .waitFor();
    assert.match(editor.toldLast(), new RegExp(TYPED));
    assert.doesNotMatch(editor.onDisk("src/cart.js"), /TODO/);
  },
);

scene("hunks are decided in the diff editor and in the file", [], async (editor) => {
  await editor.statusItem.getByText("waiting").waitFor();
  await editor.page.locator(".codelens-decoration").getByText("Accept this hunk").first().click();
  await editor.button("Review").click();
  await editor.lens("cart.js", "Accepted").waitFor();
  await editor.lens("receipt.js", "Reject").click();
  await editor.lens("receipt.js", "Rejected").waitFor();
  await editor.lens("cart.js", "Accept").click();
  await editor.lens("cart.js", "Accepted").nth(1).waitFor();
  assert.doesNotMatch(editor.onDisk("test/cart.test.js"), /discount/);
});

scene("the diff follows the user's typing", [], async (editor) => {
  await editor.page.getByRole("tab", { name: "cart.js" }).click();
  await editor.text("cart.js").getByText("What one line").click();
  await editor.page.keyboard.press("End");
  await editor.page.keyboard.type(" // in cents", { delay: 15 });
  await editor.chat.getByRole("button", { name: "src/cart.js" }).click();
  await editor.page
    .locator(".editor-instance > .monaco-diff-editor .modified")
    .getByText("// in cents")
    .waitFor();
  await editor.lens("cart.js", "Accepted").nth(1).waitFor();
});

scene(
  "a test command sees the accepted text",
  [
    { calls: [call("bash", { command: "node --test" })] },
    { text: "Both tests pass. I left `receipt.js` as it was." },
  ],
  async (editor) => {
    await editor.button("Allow rest").click();
    await editor.page.getByRole("tab", { name: "Ropewalk proposes" }).first().waitFor({ state: "detached" });
    await editor.chat.getByRole("group").getByText("node --test").first().waitFor();
    assert.match(editor.toldLast(), /rejected this change to src\/receipt\.js/);
    await editor.photograph("a command waits");
    await editor.button("Allow").click();
    await editor.button("Save and run").click();
    await editor.replied("Both tests pass");
    assert.match(editor.toldLast(), /pass 2/);
    // Such as a language service that the diff's documents have upset.
    assert.deepEqual(await editor.page.locator(".notification-toast").allInnerTexts(), []);
    assert.ok(editor.onDisk("src/cart.js").endsWith(TYPED + TYPED_LATER));
    assert.doesNotMatch(editor.onDisk("src/receipt.js"), /code/);
  },
);

scene("the applied changes can be reviewed", [], async (editor) => {
  const review = editor.text("review.ropewalk.diff");
  await editor.button("Review").click();
  await review.getByText("const CODES").waitFor();
  await editor.page.locator(".codelens-decoration").getByText("Keep this hunk").first().click();
  await review.getByText("const CODES").waitFor({ state: "detached" });
  await editor.page.locator(".tab.active:not(.dirty)").getByRole("button", { name: "Close" }).click();
});

scene(
  "a turn is stopped in mid-reply",
  [{ text: "And so on, ".repeat(2000), pace: 0.05, hang: true }],
  async (editor) => {
    await editor.ask("Explain at length");
    await editor.chat.getByText("And so on").waitFor();
    await editor.typeAtEnd("cart.js", " and more");
    await editor.text("cart.js").getByText(`${TYPED_LATER} and more`).waitFor();
    await editor.ask("queued");
    await editor.composer.fill("draft");
    await editor.chat.getByTitle("Waits for the next step").waitFor();
    await editor.button("Stop").click();
    await editor.replied("Stopped.");
    assert.equal(await editor.composer.inputValue(), "queued\ndraft");
    await editor.composer.clear();
  },
);

scene(
  "a pipeline's phase stays in sight while its agents work",
  [{ text: "Planning away", hang: true }],
  async (editor) => {
    await editor.ask('/orchestrate "tidy up" micro');
    await editor.chat.getByText("Planning away").waitFor();
    await editor.chat.getByText("Build: planning").waitFor();
    await editor.button("Stop").click();
    await editor.replied("goes on from here");
  },
);

scene("undo, picked from the completions, keeps the typing", [], async (editor) => {
  await editor.composer.pressSequentially("/und");
  await editor.chat.getByRole("option", { name: "/undo" }).click();
  await editor.composer.press("Enter");
  await editor.replied("Undid the changes");
  await editor.text("cart.js").getByText(/CODES/).first().waitFor({ state: "detached" });
  await editor.text("cart.js").getByText(`${TYPED}${TYPED_LATER} and more`).waitFor();
  assert.doesNotMatch(editor.onDisk("test/cart.test.js"), /discount/);
});

const MARKUP = '<img src="x" onerror="document.body.remove()"> <script>document.body.remove()</script>';

scene(
  "HTML, images and command links in a reply stay text",
  [
    {
      text: `Inline ${MARKUP}\n\n<h1>block</h1>\n\n![picture](http://127.0.0.1:1/a.png) [run](command:ropewalk.undo) [js](javascript:void(0))\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n- one\n- [x] two\n\n\`\`\`js\nif (a < b && c) go();\n\`\`\`\n\nThe end.`,
    },
  ],
  async (editor) => {
    await editor.ask("Show some markup");
    await editor.replied("The end.");
    const reply = editor.chat.locator(".markdown").last();
    const shown = await reply.innerText();
    for (const text of [MARKUP, "<h1>block</h1>", "a < b && c"])
      assert.ok(shown.includes(text), `${text} is not in ${shown}`);
    assert.equal(await reply.locator("img, script, h1").count(), 0);
    assert.deepEqual(await reply.locator("a").allInnerTexts(), ["picture"]);
    assert.equal(await reply.locator("td").count(), 2);
  },
);

scene(
  "an untitled document's selection reaches the model, and so do its fresh errors",
  [{ calls: [edit("untitled:Untitled-1", "second", "FIXME second")] }, { text: "Marked." }],
  async (editor) => {
    await editor.pick(">File: New Untitled Text File");
    await editor.typeAtEnd("Untitled-1", "first\nsecond");
    await editor.page.keyboard.press("Shift+Home");
    await editor.chat.getByText("Untitled-1:2").waitFor();
    await editor.ask("Mark this");
    await editor.button("Review").click();
    assert.match(editor.toldLast(), /untitled:Untitled-1, line 2\]\n```\nsecond/);
    await editor.lens("Untitled-1", "Accept").waitFor();
    await editor.photograph("one file");
    await editor.lens("Untitled-1", "Accept").click();
    await editor.replied("Marked.");
    assert.match(editor.toldLast(), /line 2: unfinished: FIXME second/);
    assert.doesNotMatch(editor.toldLast(), /Proposed|Accepted/);
  },
);

scene(
  "stale errors are not passed on",
  [{ calls: [edit("untitled:Untitled-1", "FIXME second", "lint: stall")] }, { text: "Mended." }],
  async (editor) => {
    await editor.ask("Mend it");
    await editor.button("Allow").click();
    await editor.replied("Mended.");
    assert.match(editor.toldLast(), /no fresh diagnostics/);
  },
);

scene("a missing program is explained, and the session outlives the restart", [], async (editor) => {
  editor.configure({ "ropewalk.path": "no-such-ropewalk" });
  await editor.chat.getByText("It was not found").waitFor();
  await editor.photograph("missing");
  editor.configure({ "ropewalk.path": variable("ROPEWALK"), "workbench.colorTheme": "Light Modern" });
  await editor.replied("Mended.");
  await editor.ask("/mode");
  await editor.chat.getByRole("button", { name: /^plan/ }).waitFor();
  assert.equal(await editor.chat.getByText("Mended.").count(), 1);
  await editor.photograph("a choice");
  await editor.button("Dismiss").click();
  await editor.button("Send").waitFor();
});

scene("a new session starts empty, and an earlier one can be resumed", [], async (editor) => {
  await editor.page.getByRole("button", { name: "New Session" }).click();
  await editor.chat.getByText("What shall we work on?").waitFor();
  await editor.photograph("welcome");
  await editor.page.getByRole("button", { name: "Resume a Session" }).click();
  await editor.page.getByRole("option", { name: "Do what the TODO says" }).click();
  await editor.replied("Mended.");
});

scene("/open goes to the line", [], async (editor) => {
  await editor.ask("/open test/cart.test.js:3");
  await editor.page.getByRole("tab", { name: "cart.test.js", selected: true }).waitFor();
  await editor.page.getByText("Ln 3, Col 1").waitFor();
});

scene("a wrong setting is named", [], async (editor) => {
  editor.configure({ "ropewalk.path": variable("ROPEWALK"), "ropewalk.mode": "sugest" });
  await editor.chat.getByRole("alert").getByText("sugest").first().waitFor();
});

scene("reasoning unfolds, and a text and a secret are asked for", [], async (editor) => {
  editor.configure({ "ropewalk.path": here("stand-in.mjs") });
  await editor.chat.getByText("Reasoning").click();
  await editor.chat.getByText("Weighing it up").waitFor();
  await editor.chat.getByRole("textbox", { name: "Which address?" }).fill("here");
  await editor.button("Answer").click();
  await editor.replied("Answer 1 has 4 characters.");
  const secret = editor.chat.locator("input[type=password]");
  await secret.fill("sesame");
  await editor.photograph("a secret");
  await secret.press("Enter");
  await editor.replied("Answer 2 has 6 characters.");
});

scene("Tab completes a path in mid-sentence", [], async (editor) => {
  await editor.composer.pressSequentially("see @ca");
  await editor.chat.getByRole("option", { name: "@test/cart.test.js" }).waitFor();
  await editor.composer.press("ArrowDown");
  await editor.chat.getByRole("option", { name: "@test/cart.test.js", selected: true }).waitFor();
  await editor.composer.press("Tab");
  assert.equal(await editor.composer.inputValue(), "see @test/cart.test.js ");
});

scene("a server that ends leaves no request behind, and offers a restart", [], async (editor) => {
  await editor.button("Dismiss").click();
  await editor.button("Restart").waitFor();
  assert.equal(await editor.chat.getByText("Crash now?").count(), 0);
  await editor.button("Restart").click();
  await editor.chat.getByText("Which address?").waitFor();
});

test("a sitting in VS Code", async (t) => {
  const { editor, close } = await launch(scenes.flatMap((it) => it.steps));
  t.after(close);
  for (const { name, play } of scenes) {
    // A failure ends the sitting, since each scene builds on the one before.
    await play(editor).finally(() => editor.photograph(name));
    console.log(`✔ ${name}`);
  }
});
