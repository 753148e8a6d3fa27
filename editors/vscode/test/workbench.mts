// Runs the packed extension in code-server, and opens that in Chromium.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Locator, type Page } from "playwright-core";

/** Only a hang takes this long, even on a busy machine. */
const PATIENCE_MS = 180_000;
/** A key pressed while the workbench is busy can be lost, so it is pressed again after this. */
const RETRY_MS = 5_000;

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "workbench.colorTheme": "Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export function required(variable: string): string {
  const value = process.env[variable];
  if (!value) {
    throw new Error(`${variable} is not set. Run these tests through .ci/editors.`);
  }
  return value;
}

function findChromium(): string {
  const folders = required("PATH").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
  return found ?? required("CHROMIUM");
}

/** Installs the extension, starts code-server on a free port, and gives its address. It ends with this process. */
async function startCodeServer(data: string): Promise<string> {
  mkdirSync(join(data, "User"), { recursive: true });
  writeFileSync(join(data, "User/settings.json"), JSON.stringify(SETTINGS));
  const folders = ["--user-data-dir", data, "--extensions-dir", join(data, "extensions")];
  const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };
  const packed = `byline-${process.platform}-${process.arch}.vsix`;
  execFileSync("code-server", [...folders, "--install-extension", packed], { env });

  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const args = [...folders, ...quiet, "--auth", "none", "--bind-addr", "127.0.0.1:0"];
  // In a process group of its own, so that its extension hosts can be ended with it.
  const server = spawn("code-server", args, { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
  process.once("exit", () => server.exitCode === null && server.pid && process.kill(-server.pid));
  for await (const line of createInterface(server.stdout)) {
    const address = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
    if (address) {
      setImmediate(() => server.stdout.resume());
      return address;
    }
  }
  await once(server, "exit");
  throw new Error("code-server stopped before it listened");
}

export class Workbench {
  readonly page: Page;

  private constructor(page: Page) {
    this.page = page;
  }

  static async open(scratch: string, folder: string): Promise<Workbench> {
    const address = await startCodeServer(join(scratch, "code-server"));
    const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
    const browser = await chromium.launch({ executablePath: findChromium(), args, timeout: PATIENCE_MS });
    const permissions = ["clipboard-read", "clipboard-write"];
    const page = await browser.newPage({ viewport: { width: 1280, height: 760 }, permissions });
    page.setDefaultTimeout(PATIENCE_MS);
    await page.goto(`${address}/?folder=${encodeURIComponent(folder)}`);
    await page.locator(".explorer-folders-view").waitFor();
    return new Workbench(page);
  }

  /** The first visible element that matches and holds the text. */
  find(selector: string, hasText?: string | RegExp): Locator {
    return this.page.locator(selector, { hasText }).filter({ visible: true }).first();
  }

  status(text: string): Promise<void> {
    return this.find(".statusbar-item", `byline: ${text}`).waitFor();
  }

  /** Repeats a harmless action until something appears, or is hidden. */
  async until(target: Locator, action: () => Promise<unknown>, state: "visible" | "hidden" = "visible"): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      try {
        await action();
        await target.waitFor({ state, timeout: RETRY_MS });
        return;
      } catch (error) {
        if (Date.now() > deadline) {
          throw error;
        }
      }
    }
  }

  /** Types into Quick Open, and chooses the row that holds the text. */
  async quickOpen(query: string, row: string): Promise<void> {
    const input = this.find(".quick-input-box input");
    // A webview that finishes loading takes the focus, which closes Quick Open.
    const attempt = async (): Promise<void> => {
      await this.page.keyboard.press("F1");
      await input.fill(query, { timeout: RETRY_MS });
    };
    await this.until(this.find(".quick-input-list .monaco-list-row", row), attempt);
    await this.choose(row);
  }

  command(title: string): Promise<void> {
    return this.quickOpen(`>${title}`, title);
  }

  choose(row: string): Promise<void> {
    return this.find(".quick-input-list .monaco-list-row", row).click();
  }

  /** Answers the input box or file dialog that has this title. */
  async answer(title: string, text: string): Promise<void> {
    const [heading, input] = [this.find(".quick-input-title", title), this.find(".quick-input-box input")];
    await heading.waitFor();
    // A file dialog fills in its own path first, and ignores Enter while it lists a folder.
    const submit = async (): Promise<void> => {
      if ((await input.inputValue()) !== text) {
        await input.fill(text);
      }
      await this.page.keyboard.press("Enter");
    };
    await this.find(".quick-input-box input:focus").waitFor();
    await this.page.waitForFunction("document.activeElement.value");
    await this.until(heading, submit, "hidden");
  }

  async paste(text: string): Promise<void> {
    await this.page.evaluate(`navigator.clipboard.writeText(${JSON.stringify(text)})`);
    await this.page.keyboard.press("Control+V");
  }

  /** Waits for the page inside the newest webview to hold the text. */
  webview(text: string): Promise<void> {
    const outer = this.page.locator("iframe.webview.ready").last().contentFrame();
    return outer.locator("#active-frame").contentFrame().getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** Closes the editor in front, which must have this title. */
  async closeTab(title: string | RegExp): Promise<void> {
    const tab = this.find(".editor-group-container.active .tab.active", title);
    await tab.click({ button: "middle" });
    await tab.waitFor({ state: "hidden" });
  }

  /** Saved only when TEST_SCREENSHOTS names a folder. */
  async screenshot(name: string): Promise<void> {
    if (process.env.TEST_SCREENSHOTS) {
      await this.page.waitForTimeout(500);
      await this.page.screenshot({ path: join(process.env.TEST_SCREENSHOTS, `${name}.png`) });
    }
  }
}
