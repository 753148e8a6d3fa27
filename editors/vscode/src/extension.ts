import * as vscode from "vscode";
import { AuthorsView } from "./authorsView.ts";
import { registerCommands } from "./commands.ts";
import { registerExcerpts } from "./pages.ts";
import { authorsRequest } from "./protocol.ts";
import { Server } from "./server.ts";
import { StatusBar } from "./statusBar.ts";

let active: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const statusBar = new StatusBar();
  const server = new Server(context, statusBar);
  const authors = new AuthorsView(async (uri) => (await server.running()).sendRequest(authorsRequest, { uri }));
  active = server;
  context.subscriptions.push(
    statusBar,
    statusBar.onDidChange((status) => {
      authors.follow(status);
    }),
    vscode.window.registerTreeDataProvider("byline.authors", authors),
    registerExcerpts(),
    ...registerCommands({ context, server, statusBar }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration((change) =>
      change.affectsConfiguration("byline.path") ? server.restart() : server.reconfigure(),
    ),
  );
  await server.restart();
}

export async function deactivate(): Promise<void> {
  await active?.stop();
}
