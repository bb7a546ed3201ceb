import type { Program } from './protocol';

/** In characters. Longer code would be slow to analyse at each key, and would not fit in a link. */
export const longestCode = 100_000;

export const sizeLimit = `The playground takes up to ${longestCode.toLocaleString('en')} characters.`;

/** All that a link carries and a draft keeps. */
export interface Sheet extends Omit<Program, 'php'> {
  /** Undefined for the analysis' default. */
  php?: string;
  comparing: boolean;
  cursor: number;
  /** The example that the code is or began as, whose lesson is shown. */
  example?: string;
}

/** A sheet with the default settings, and the cursor on its last statement. */
export function newSheet(code: string, example?: string): Sheet {
  return { code, example, opcache: false, hints: {}, comparing: false, cursor: code.trimEnd().length };
}
