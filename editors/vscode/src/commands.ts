// The commands in the palette.
import { basename } from "node:path";
import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";
import { showLocation, showReport } from "./pages.ts";
import { run } from "./program.ts";
import { explainRequest } from "./protocol.ts";
import type { Server } from "./server.ts";
import type { StatusBar } from "./statusBar.ts";
import { inert } from "./text.ts";

export interface Session {
  context: vscode.ExtensionContext;
  server: Server;
  statusBar: StatusBar;
}

export function registerCommands(session: Session): vscode.Disposable[] {
  const commands = { who, compare, enrol, rebuild, report, restart, menu };
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(`byline.${name}`, async () => {
      try {
        await command(session);
      } catch (error) {
        if (!(error instanceof vscode.CancellationError)) {
          void vscode.window.showErrorMessage(inert(error instanceof Error ? error.message : String(error)));
        }
      }
    }),
  );
}

function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) {
    throw new Error("Open a C++, Java or Python file first.");
  }
  return editor;
}

async function who({ server }: Session): Promise<void> {
  const { document, selection } = activeEditor();
  const client = await server.running();
  const place = client.code2ProtocolConverter.asTextDocumentPositionParams(document, selection.active);
  const { title, authors, noneOfThese } = await client.sendRequest(explainRequest, place);
  const percent = (probability: number): string => `${Math.round(100 * probability)}%`;
  const items = authors.map(({ name, gallery, probability, example }) => ({
    label: `$(person) ${inert(name)}`,
    description: percent(probability) + (gallery === null ? "" : `, in the gallery ${inert(gallery)}`),
    example,
  }));
  items.push({ label: "$(question) None of these", description: percent(noneOfThese), example: null });
  const chosen = await vscode.window.showQuickPick(items, {
    title: `Whose code ${inert(title)} reads like`,
    placeHolder: "Choose an author to see their most similar code. Resemblance is not proof.",
  });
  if (chosen?.example) {
    await showLocation(client, chosen.example);
  }
}

async function compare({ context, server }: Session): Promise<void> {
  const { document } = activeEditor();
  await server.running();
  if (document.isUntitled || document.isDirty) {
    throw new Error("Save the file first: byline compares files on disk.");
  }
  const defaultUri = vscode.Uri.joinPath(document.uri, "..");
  const others = await vscode.window.showOpenDialog({ title: "Compare with", canSelectMany: true, defaultUri });
  if (others) {
    const paths = [document.uri, ...others].map((uri) => uri.fsPath);
    showReport("byline comparison", await run(context, "comparing", ["compare", "--format", "html", "--", ...paths]));
  }
}

async function enrol({ context, server }: Session): Promise<void> {
  await server.running();
  const dialog = { title: "Enrol a folder of outside code", canSelectFiles: false, canSelectFolders: true };
  const folder = (await vscode.window.showOpenDialog(dialog))?.[0]?.fsPath;
  if (!folder) {
    return;
  }
  const name = await vscode.window.showInputBox({ title: "Name of the gallery", value: basename(folder) });
  if (!name) {
    return;
  }
  const authorship = await vscode.window.showQuickPick(
    [
      { label: "One project", description: "authors come from its git history, if it has one", flags: [] },
      { label: "One author", description: name, flags: [`--author=${name}`] },
      { label: "One author for each subfolder", flags: ["--by-folder"] },
    ],
    { title: "Whose code is it?" },
  );
  if (authorship) {
    await run(context, "enrolling", ["gallery", "add", ...authorship.flags, "--", name, folder]);
    void vscode.window.showInformationMessage(`byline now knows the gallery ${inert(name)}.`);
  }
}

async function rebuild({ server }: Session): Promise<void> {
  await (await server.running()).sendRequest(ExecuteCommandRequest.type, { command: "byline.rebuildIndex" });
}

async function report({ context, server, statusBar }: Session): Promise<void> {
  await server.running();
  const root = statusBar.latest?.root ?? vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (!root) {
    throw new Error("Open a file of the repository first.");
  }
  const settings = vscode.workspace.getConfiguration("byline");
  const base = settings.get<string>("base");
  const args = settings.get("scope") === "all" ? ["audit"] : ["check", ...(base ? [`--base=${base}`] : [])];
  showReport("byline report", await run(context, "writing the report", [...args, "--format", "html"], root));
}

function restart({ server }: Session): Promise<void> {
  return server.restart();
}

async function menu(): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.quickOpen", ">byline: ");
}
