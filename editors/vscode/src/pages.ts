// Shows what is not a diagnostic: a copy beside its source, an explanation, a report.
import { posix } from "node:path";
import * as vscode from "vscode";
import type { LanguageClient, Location } from "vscode-languageclient/node";
import type { Copy } from "./protocol.ts";

const EXCERPT_SCHEME = "byline-excerpt";

/** Serves read-only text that its own address holds, so nothing has to be kept or cleaned up. */
export function registerExcerpts(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(EXCERPT_SCHEME, {
    provideTextDocumentContent: (uri) => uri.query,
  });
}

/** Compares just the matching lines, as the rest of the two files has nothing in common. */
export async function showCopy(client: LanguageClient, { title, copy, source }: Copy): Promise<void> {
  const excerpt = async (location: Location): Promise<vscode.Uri> => {
    const document = await vscode.workspace.openTextDocument(client.protocol2CodeConverter.asUri(location.uri));
    const query = document.getText(client.protocol2CodeConverter.asRange(location.range));
    return vscode.Uri.from({ scheme: EXCERPT_SCHEME, path: document.uri.path, query });
  };
  const [left, right] = [await excerpt(source), await excerpt(copy)];
  const here = `${posix.basename(right.path)}:${copy.range.start.line + 1}-${copy.range.end.line + 1}`;
  await vscode.commands.executeCommand("vscode.diff", left, right, `${title} ↔ ${here}`);
}

export async function showLocation(client: LanguageClient, location: Location): Promise<void> {
  const selection = client.protocol2CodeConverter.asRange(location.range);
  const uri = client.protocol2CodeConverter.asUri(location.uri);
  await vscode.window.showTextDocument(uri, { selection, viewColumn: vscode.ViewColumn.Beside });
}

export async function showMarkdown(uri: vscode.Uri): Promise<void> {
  await vscode.commands.executeCommand("markdown.showPreviewToSide", uri);
}

/** Reports are self-contained, so the panel may read no file. */
export function showReport(title: string, html: string): void {
  const options = { enableScripts: true, enableFindWidget: true, localResourceRoots: [] };
  vscode.window.createWebviewPanel("byline.report", title, vscode.ViewColumn.Active, options).webview.html = html;
}
