// Drives the packed extension as a user would. tests/e2e/lsp/real_editors.rs prepares the repository and runs this.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { required, Workbench } from "./workbench.mts";

const scratch = required("TEST_SCRATCH");
const file = required("TEST_FILE");
const index = join(required("TEST_REPOSITORY"), ".git/byline");
const foreign = readFileSync(join(scratch, "foreign.py"), "utf8");
const signature = readFileSync(file, "utf8").split("\n").length + 2;

const workbench = await Workbench.open(scratch, required("TEST_REPOSITORY"));
const { keyboard } = workbench.page;

async function step(name: string, run: () => Promise<void>): Promise<void> {
  console.log(name);
  try {
    await run();
  } catch (error) {
    console.error(await workbench.page.locator("body").innerText());
    throw error;
  } finally {
    await workbench.screenshot(name.replaceAll(" ", "-"));
  }
}

async function goToPastedName(): Promise<void> {
  await workbench.quickOpen(`${basename(file)}:${signature}:8`, basename(file));
  await workbench.find(".statusbar-item", `Ln ${signature}, Col 8`).waitFor();
}

async function hover(): Promise<void> {
  await goToPastedName();
  await workbench.until(workbench.find(".monaco-hover", "Author "), () => workbench.command("Show or Focus Hover"));
}

async function quickFix(title: string): Promise<void> {
  await goToPastedName();
  const action = workbench.find(".action-widget .monaco-list-row", title);
  await workbench.until(action, () => keyboard.press("Control+."));
  // The menu ignores the mouse until it has moved.
  await action.hover({ force: true });
  await action.click({ force: true });
}

await step("waits for trust", async () => {
  await workbench.quickOpen(basename(file), basename(file));
  await workbench.status("folder not trusted");
  assert.ok(!existsSync(index));
});

await step("indexes once trusted", async () => {
  await workbench.find(".statusbar-item", "byline").click();
  await workbench.find(".workspace-trust-editor .monaco-button", /^Trust/).click();
  await workbench.find(".workspace-trust-editor", "You trust this folder").waitFor();
  await keyboard.press("Escape");
  await workbench.quickOpen(basename(file), basename(file));
  await workbench.status("ready");
  assert.ok(existsSync(index));
});

await step("lists the authors", async () => {
  await workbench.find(".pane-header", "Authors").click();
  await workbench.find(".pane-body .monaco-list-row", "Author B").waitFor();
});

await step("marks pasted code", async () => {
  await workbench.find(".view-lines").click();
  await keyboard.press("Control+End");
  await workbench.paste(foreign);
  await workbench.status("1 finding");
  await workbench.find(".squiggly-info").waitFor();
});

await step("hovers", hover);

await step("follows the hover's links", async () => {
  await workbench.find(".monaco-hover a", "Author ").click();
  await workbench.closeTab(/^(?!deliveries).*\.py/);
  await hover();
  await workbench.find(".monaco-hover a", "style-divergence").click();
  await workbench.closeTab("style-divergence.md");
});

await step("ignores and undoes", async () => {
  await quickFix("Ignore");
  await workbench.find(".view-line", /#\sbyline/).waitFor();
  await workbench.status("ready");
  await keyboard.press("Control+Z");
  await workbench.status("1 finding");
  await keyboard.press("Control+Z");
  await workbench.status("ready");
  await workbench.page.locator(".squiggly-info").waitFor({ state: "detached" });
  await keyboard.press("Control+Y");
  await workbench.status("1 finding");
  await keyboard.press("Control+S");
});

await step("explains", async () => {
  await quickFix("Explain");
  await workbench.webview("calcRoute");
});

await step("ranks authors", async () => {
  await workbench.closeTab("explanation.md");
  await goToPastedName();
  await workbench.status("1 finding");
  await workbench.command("byline: Who Wrote This?");
  await workbench.find(".quick-input-list .monaco-list-row", "None of these").waitFor();
});

await step("enrols a folder", async () => {
  await keyboard.press("Escape");
  await workbench.command("byline: Enrol a Folder...");
  await workbench.answer("Enrol a folder", join(scratch, "contest/"));
  await workbench.answer("Name of the gallery", "contest");
  await workbench.choose("One project");
  await workbench.find(".squiggly-warning").waitFor();
});

await step("shows a copy beside its source", async () => {
  await quickFix("Open the matching source");
  await workbench.find(".monaco-diff-editor .original .view-line", "calcRoute").waitFor();
});

await step("opens the report", async () => {
  await workbench.command("byline: Open the Report");
  await workbench.webview("calcRoute");
});

await step("compares", async () => {
  await workbench.closeTab("byline report");
  await goToPastedName();
  await workbench.command("byline: Compare With...");
  await workbench.answer("Compare with", join(scratch, "contest/route.py"));
  await workbench.webview("route.py");
});

await step("follows its settings", async () => {
  await workbench.closeTab("byline comparison");
  await workbench.command("Preferences: Open User Settings");
  await workbench.find(".settings-editor").waitFor();
  await keyboard.type("byline.codeLens");
  await workbench.find(".setting-item-bool", "nearest author").locator(".monaco-custom-toggle").click();
  await workbench.find(".setting-item-contents.is-configured", "nearest author").waitFor();
  await keyboard.press("Escape");
  await goToPastedName();
  await workbench.command("byline: Rebuild the Index");
  await workbench.find(".codelens-decoration", /Author\s/).waitFor();
});

console.log("every step passed");
process.exit();
