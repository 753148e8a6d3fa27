// The Authors view: who writes the active document's repository, and their habits.
import * as vscode from "vscode";
import type { Author, Status } from "./protocol.ts";
import { counted, inert } from "./text.ts";

/** An author, or one of their habits. */
type Row = Author | string;

export class AuthorsView implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<undefined>();
  private readonly fetch: (uri: string) => Promise<Author[]>;
  private followed: Status | undefined;

  readonly onDidChangeTreeData = this.changed.event;

  constructor(fetch: (uri: string) => Promise<Author[]>) {
    this.fetch = fetch;
  }

  /** Authors change with the repository and when indexing ends, not with each finding. */
  follow(status: Status): void {
    const stale = status.root !== this.followed?.root || status.state !== this.followed.state;
    this.followed = status;
    if (stale) {
      this.changed.fire(undefined);
    }
  }

  async getChildren(row?: Row): Promise<Row[]> {
    if (row === undefined) {
      return this.followed ? this.fetch(this.followed.uri) : [];
    }
    return typeof row === "string" ? [] : row.habits;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    if (typeof row === "string") {
      return new vscode.TreeItem(inert(row));
    }
    const { Collapsed, None } = vscode.TreeItemCollapsibleState;
    const item = new vscode.TreeItem(inert(row.name), row.habits.length ? Collapsed : None);
    item.description = counted(row.units, "unit") + (row.established ? "" : ", not yet established");
    const colour = row.established ? undefined : new vscode.ThemeColor("disabledForeground");
    item.iconPath = new vscode.ThemeIcon("person", colour);
    return item;
  }
}
