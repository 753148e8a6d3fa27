// Starts and stops the language server.
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  LanguageClient,
  type LanguageClientOptions,
  RevealOutputChannelOn,
  State,
} from "vscode-languageclient/node";
import { showCopy, showMarkdown } from "./pages.ts";
import { program } from "./program.ts";
import { type Copy, statusNotification } from "./protocol.ts";
import { LANGUAGES, type Obstacle, type StatusBar } from "./statusBar.ts";

const UNTRUSTED: Obstacle = {
  label: "folder not trusted",
  message: "byline runs git in the folder and keeps its index there, so it waits until you trust the folder.",
  command: "workbench.trust.manage",
};

export class Server {
  private readonly context: vscode.ExtensionContext;
  private readonly statusBar: StatusBar;
  private readonly log = vscode.window.createOutputChannel("byline", { log: true });
  private client: LanguageClient | undefined;
  private restarting = Promise.resolve();

  constructor(context: vscode.ExtensionContext, statusBar: StatusBar) {
    this.context = context;
    this.statusBar = statusBar;
    context.subscriptions.push(this.log);
  }

  /** The running client. Otherwise throws the reason why there is none. */
  async running(): Promise<LanguageClient> {
    await this.restarting;
    if (!this.client?.isRunning()) {
      throw new Error(vscode.workspace.isTrusted ? this.stopped().message : UNTRUSTED.message);
    }
    return this.client;
  }

  /** Restarts queue up, so that two servers never run at once. */
  restart(): Promise<void> {
    this.restarting = this.restarting.then(() => this.stop()).then(() => this.start());
    return this.restarting;
  }

  /** Tells the server to ask for its settings again. */
  async reconfigure(): Promise<void> {
    if (this.client?.isRunning()) {
      await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
    }
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client?.isRunning()) {
      await client.dispose().catch(this.report);
    }
  }

  private async start(): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      this.statusBar.setObstacle(UNTRUSTED);
      return;
    }
    const client = new LanguageClient("byline", { command: program(this.context), args: ["lsp"] }, this.options());
    this.client = client;
    client.onNotification(statusNotification, (status) => {
      this.statusBar.update(status);
    });
    client.onDidChangeState(({ newState }) => {
      const failed = newState === State.Stopped || newState === State.StartFailed;
      this.statusBar.setObstacle(failed && this.client === client ? this.stopped() : undefined);
      void vscode.commands.executeCommand("setContext", "byline.running", newState === State.Running);
    });
    await client.start().catch(this.report);
  }

  private options(): LanguageClientOptions {
    return {
      documentSelector: LANGUAGES.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme }))),
      initializationOptions: () => ({ settings: vscode.workspace.getConfiguration("byline"), status: true }),
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: {
        executeCommand: async (command, args, next): Promise<unknown> =>
          command === "byline.openSource" ? showCopy(await this.running(), args[0] as Copy) : next(command, args),
        // The only document that the server asks to show here is an explanation.
        window: {
          showDocument: async ({ uri }) => {
            await showMarkdown(vscode.Uri.parse(uri));
            return { success: true };
          },
        },
      },
    };
  }

  private stopped(): Obstacle {
    const message = `${program(this.context)} is not running. See the byline output, and the byline.path setting.`;
    return { label: "stopped", message, command: "byline.restart" };
  }

  private readonly report = (error: unknown): void => {
    this.log.error(String(error));
  };
}
