// Finds the byline program and runs its subcommands.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";

const FOUND_SOMETHING = 1;
/** Well above the report of a repository with 5,000 files. */
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** The setting, or else the program inside the extension, or else the one on the PATH. */
export function program(context: vscode.ExtensionContext): string {
  const configured = vscode.workspace.getConfiguration("byline").get("path", "").trim();
  if (configured) {
    return configured.replace(/^~(?=[/\\])/, homedir());
  }
  const bundled = context.asAbsolutePath(process.platform === "win32" ? "bin/byline.exe" : "bin/byline");
  return existsSync(bundled) ? bundled : "byline";
}

/** Runs a subcommand behind a notification that can cancel it, and gives its standard output. */
export function run(context: vscode.ExtensionContext, title: string, args: string[], cwd?: string): Thenable<string> {
  const progress = { title: `byline: ${title}`, location: vscode.ProgressLocation.Notification, cancellable: true };
  return vscode.window.withProgress(progress, (_, token) => {
    return new Promise((resolve, reject) => {
      const child = execFile(program(context), args, { cwd, maxBuffer: MAX_OUTPUT_BYTES }, (error, stdout, stderr) => {
        if (token.isCancellationRequested) {
          reject(new vscode.CancellationError());
        } else if (error && error.code !== FOUND_SOMETHING) {
          reject(new Error(stripVTControlCharacters(stderr).trim() || error.message));
        } else {
          resolve(stdout);
        }
      });
      token.onCancellationRequested(() => child.kill());
    });
  });
}
