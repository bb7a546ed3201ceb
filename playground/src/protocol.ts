// What the page asks the analysis, and its answers; see playground/session. Offsets count UTF-16 units.
import type { Heap } from '../../extension/src/heap';

export interface Place {
  from: number;
  to: number;
  line: number;
}

/** The code, and the settings that its analysis depends on. */
export interface Program {
  code: string;
  php: string;
  opcache: boolean;
  /** The kinds of hint that the user has switched. */
  hints: Record<string, boolean>;
}

/** What can be chosen, and the defaults. */
export interface Choices {
  versions: string[];
  php: string;
  hints: Record<string, boolean>;
}

export interface Hint {
  at: number;
  label: string;
}

export interface Finding {
  place: Place;
  code: string;
  severity: 'error' | 'warning' | 'information';
  message: string;
  related: { place?: Place; text: string }[];
  fixes: { title: string; edits: { from: number; to: number; insert: string }[] }[];
  heapAction?: string;
}

export interface OutputLine {
  place?: Place;
  text: string;
  certain: boolean;
}

export interface Hover {
  place: Place;
  /** Its links lead to `heap:`, `dump:` or `offset:N`. */
  markdown: string;
  dump: { subject: string; text: string; engine: string };
}

export interface Answers {
  choices: Choices;
  hints: Hint[];
  findings: Finding[];
  output: OutputLine[];
  hover: Hover | null;
  heaps: Heap<Place>[];
}

export type Question = Partial<Program> & { at?: number; versions?: string[] };

export type ToWorker = { module: WebAssembly.Module } | { question: Question & { kind: keyof Answers } };

export type FromWorker = { answer: unknown; error?: string } | { stopped: string };
