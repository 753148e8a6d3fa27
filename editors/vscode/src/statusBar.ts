// The status bar item, which follows the active editor.
import * as vscode from "vscode";
import type { Status } from "./protocol.ts";
import { counted } from "./text.ts";

export const LANGUAGES = ["cpp", "java", "python"];

/** Something that stops byline for every file, and the command that puts it right. */
export interface Obstacle {
  label: string;
  message: string;
  command: string;
}

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("byline.status", vscode.StatusBarAlignment.Right, 90);
  private readonly statuses = new Map<string, Status>();
  private readonly changed = new vscode.EventEmitter<Status>();
  private readonly listeners = [
    vscode.window.onDidChangeActiveTextEditor(() => {
      this.render();
    }),
    vscode.workspace.onDidCloseTextDocument((document) => this.statuses.delete(document.uri.toString())),
  ];
  private obstacle: Obstacle | undefined;

  /** Fires with the status of the active document, when either changes. */
  readonly onDidChange = this.changed.event;
  /** The status of the last active document that byline follows. It outlasts a look at a report. */
  latest: Status | undefined;

  constructor() {
    this.item.name = "byline";
  }

  update(status: Status): void {
    this.statuses.set(vscode.Uri.parse(status.uri).toString(), status);
    this.render();
  }

  setObstacle(obstacle: Obstacle | undefined): void {
    this.obstacle = obstacle;
    this.statuses.clear();
    this.render();
  }

  dispose(): void {
    vscode.Disposable.from(this.item, this.changed, ...this.listeners).dispose();
  }

  private render(): void {
    const document = vscode.window.activeTextEditor?.document;
    const status = document && this.statuses.get(document.uri.toString());
    if (this.obstacle && document && LANGUAGES.includes(document.languageId)) {
      this.show(`$(circle-slash) byline: ${this.obstacle.label}`, this.obstacle.message, this.obstacle.command);
    } else if (status) {
      this.show(label(status), status.message, status.findings ? "workbench.actions.view.problems" : "byline.menu");
      if (status !== this.latest) {
        this.latest = status;
        this.changed.fire(status);
      }
    } else {
      this.item.hide();
    }
  }

  private show(text: string, tooltip: string, command: string): void {
    Object.assign(this.item, { text, tooltip, command });
    this.item.show();
  }
}

function label({ state, findings }: Status): string {
  if (state === "indexing") {
    return "$(sync~spin) byline: indexing";
  }
  if (findings) {
    return `$(info) byline: ${counted(findings, "finding")}`;
  }
  return state === "ready" ? "$(check) byline: ready" : "$(circle-slash) byline: no verdict";
}
