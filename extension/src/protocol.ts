// The server's additions to LSP, as docs/protocol.md describes them.
import {
  NotificationType,
  RequestType,
  type Location,
  type TextDocumentIdentifier,
  type TextDocumentPositionParams,
} from 'vscode-languageclient/node';
import type { Heap } from './heap';

export interface Engine {
  php: string;
  opcache: boolean;
  source: string;
  versions: string[];
}

export interface Dump {
  subject: string;
  text: string;
  engine: string;
}

export interface RunSummary {
  verdict: 'grows' | 'steady' | 'undecided';
  message: string;
  location?: Location;
}

export interface Coverage {
  folder: string;
  jobs: number;
  partial: number;
  message: string;
}

export const engineRequest = new RequestType<{ textDocument: TextDocumentIdentifier }, Engine, void>('zvalens/engine');
export const setEngineRequest = new RequestType<
  { textDocument: TextDocumentIdentifier; php?: string; opcache?: boolean },
  null,
  void
>('zvalens/setEngine');
export const engineChanged = new NotificationType<object>('zvalens/engineChanged');
export const coverageChanged = new NotificationType<Coverage>('zvalens/coverage');
export const explainRequest = new RequestType<{ code: string }, string, void>('zvalens/explain');
export const dumpRequest = new RequestType<TextDocumentPositionParams, Dump | null, void>('zvalens/dump');
export const heapRequest = new RequestType<TextDocumentPositionParams & { php?: string }, Heap<Location> | null, void>(
  'zvalens/heap',
);
export const openReportRequest = new RequestType<{ uri: string }, RunSummary, void>('zvalens/openReport');
export const clearReportRequest = new RequestType<object, null, void>('zvalens/clearReport');
export const measuredRequest = new RequestType<TextDocumentPositionParams, Heap<Location>[] | null, void>(
  'zvalens/measured',
);

/** The commands that the server may link to. A hover can run no other. */
export const linkedCommands = ['zvalens.showHeap', 'zvalens.showDump'];
