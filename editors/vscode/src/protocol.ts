// What byline adds to the Language Server Protocol. The other side is server/src/lsp/protocol.rs.
import {
  type Location,
  NotificationType,
  RequestType,
  type TextDocumentIdentifier,
  type TextDocumentPositionParams,
} from "vscode-languageclient/node";

export interface Status {
  uri: string;
  /** The repository or folder that the document is judged against. */
  root: string | null;
  state: "indexing" | "ready" | "noVerdict";
  message: string;
  findings: number;
}

export interface Candidate {
  name: string;
  gallery: string | null;
  probability: number;
  example: Location | null;
}

export interface Explanation {
  title: string;
  markdown: string;
  authors: Candidate[];
  noneOfThese: number;
}

export interface Author {
  name: string;
  units: number;
  established: boolean;
  habits: string[];
}

/** The argument of the `byline.openSource` command. */
export interface Copy {
  title: string;
  copy: Location;
  source: Location;
}

export const statusNotification = new NotificationType<Status>("byline/status");
export const explainRequest = new RequestType<TextDocumentPositionParams, Explanation, void>("byline/explain");
export const authorsRequest = new RequestType<TextDocumentIdentifier, Author[], void>("byline/authors");
