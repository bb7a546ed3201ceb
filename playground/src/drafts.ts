// Drafts in the browser's storage. Each has a key of its own, so that no tab writes over another's.
import type { Sheet } from './sheet';

const prefix = 'zvalens.draft.';

export interface Draft {
  id: string;
  /** When it was last changed, in milliseconds. */
  time: number;
  sheet: Sheet;
}

/** Drafts that the browser would not store. They last as long as the page. */
const unstored = new Map<string, Draft>();

export function newDraftId(): string {
  return crypto.getRandomValues(new Uint32Array(2)).join('-');
}

export function readDraft(id: string): Draft | undefined {
  try {
    const draft = unstored.get(id) ?? (JSON.parse(localStorage.getItem(prefix + id) ?? '') as Draft);
    return typeof draft.sheet.code === 'string' ? draft : undefined;
  } catch {
    return undefined;
  }
}

/** The newest first. */
export function allDrafts(): Draft[] {
  const ids = new Set([...unstored.keys(), ...storedIds()]);
  return [...ids].flatMap((id) => readDraft(id) ?? []).sort((a, b) => b.time - a.time);
}

function storedIds(): string[] {
  try {
    return Object.keys(localStorage).flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
  } catch {
    return [];
  }
}

export function isStored(id: string): boolean {
  return !unstored.has(id);
}

/**
 * Returns the draft as it was kept. If the storage is full or forbidden, one that has a stored version gets an id of
 * its own, so that neither can hide the other.
 */
export function writeDraft(draft: Draft): Draft {
  try {
    localStorage.setItem(prefix + draft.id, JSON.stringify(draft));
    unstored.delete(draft.id);
    return draft;
  } catch {
    const kept = storedIds().includes(draft.id) ? { ...draft, id: newDraftId() } : draft;
    unstored.set(kept.id, kept);
    return kept;
  }
}

export function deleteDraft(id: string): void {
  unstored.delete(id);
  if (storedIds().includes(id)) {
    localStorage.removeItem(prefix + id);
  }
}
