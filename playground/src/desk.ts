import { messageOf } from '../../extension/src/messages';
import { allDrafts, deleteDraft, isStored, newDraftId, readDraft, writeDraft, type Draft } from './drafts';
import { findExample, type Example } from './gallery';
import { fromFragment, settingsFragment, toFragment } from './link';
import { notify, withdraw } from './notices';
import { newSheet, type Sheet } from './sheet';

/** What a history entry keeps. It outlasts a reload, so it holds the whole of a draft that the browser will not store. */
interface Entry {
  draft: string;
  unstored?: Draft;
}

/**
 * Which sheet is open, and where it is kept. An example or a link lives in the address. The first edit makes it a
 * draft, which the history entry names. So a reload and the Back button work, and opening never overwrites.
 */
export class Desk {
  sheet = newSheet('');
  draftId: string | undefined;
  /** The draft's time when this tab last read or wrote it. */
  private draftTime = 0;

  constructor(
    private readonly opened: () => void,
    private readonly stored: () => void,
  ) {
    addEventListener('popstate', () => void this.openAddress());
  }

  /** Opens what the address names, or else the newest draft, or else the first example. */
  async openAddress(): Promise<void> {
    const fragment = location.hash.slice(1);
    const named = draftOf(history.state as Entry | null);
    let trouble: string | undefined;
    if (fragment && !named) {
      try {
        this.open(await fromFragment(fragment));
        return;
      } catch (error) {
        trouble = messageOf(error);
      }
    }
    const draft = named ?? readDraft(this.draftId ?? '') ?? allDrafts()[0];
    if (draft) {
      this.openDraft(draft.id, 'replaceState');
    } else {
      this.open(newSheet(GALLERY[0].code, GALLERY[0].id));
    }
    if (trouble) {
      notify('sheet', trouble);
    }
  }

  openExample({ code, id }: Example): void {
    const sheet = newSheet(code, id);
    history.pushState(null, '', `#${settingsFragment(sheet)}`);
    this.open(sheet);
  }

  openBlank(): void {
    history.pushState(null, '', address());
    this.open({ ...newSheet('<?php\n\n'), cursor: Infinity });
  }

  openDraft(id: string, entry: 'pushState' | 'replaceState' = 'pushState'): void {
    const draft = readDraft(id);
    if (draft) {
      history[entry](entryFor(draft), '', address());
      withdraw('sheet');
      [this.sheet, this.draftId, this.draftTime] = [{ ...newSheet(''), ...draft.sheet }, id, draft.time];
      warnUnlessStored(id);
      this.opened();
    } else {
      notify('sheet', 'That draft has been deleted.');
      this.stored();
    }
  }

  deleteDraft(): void {
    const draft = readDraft(this.draftId ?? '');
    if (draft && draft.time !== this.draftTime) {
      this.openDraft(draft.id, 'replaceState');
      notify('sheet', 'The draft was changed in another tab, so it was not deleted. This is its newer text.');
    } else if (draft) {
      deleteDraft(draft.id);
      history.replaceState(null, '', address());
      this.draftId = undefined;
      this.openExample(findExample(draft.sheet.example) ?? GALLERY[0]);
      notify('sheet', 'The draft is deleted.', 'Undo', () => this.openDraft(writeDraft(draft).id));
    }
  }

  /** Code that has taken the place of all the old is no longer the example, until Undo brings that back. */
  edit(code: string, cursor: number, replacesAll: boolean): void {
    const example = GALLERY.find((one) => one.code === code)?.id ?? (replacesAll ? undefined : this.sheet.example);
    this.change({ code, cursor, example });
  }

  change(changes: Partial<Sheet>): void {
    this.sheet = { ...this.sheet, ...changes };
    if (!this.draftId && this.sheet.code === findExample(this.sheet.example)?.code) {
      history.replaceState(null, '', `#${settingsFragment(this.sheet)}`);
    } else {
      this.save();
    }
    this.stored();
  }

  /** Puts the link in the address bar, and returns it. The version is named, since the default will move on. */
  async share(php: string | undefined): Promise<string> {
    const link = `${address()}#${await toFragment({ ...this.sheet, php })}`;
    history.replaceState(history.state, '', link);
    return link;
  }

  private open(sheet: Sheet): void {
    const left = readDraft(this.draftId ?? '') ?? (this.sheet.code ? undefined : allDrafts()[0]);
    [this.sheet, this.draftId] = [sheet, undefined];
    if (left) {
      notify('sheet', 'Your draft is kept in the list.', 'Go back to it', () => this.openDraft(left.id));
    }
    this.opened();
  }

  private save(): void {
    // If another tab has written to this draft meanwhile, both versions are kept.
    const isOwn = this.draftId !== undefined && readDraft(this.draftId)?.time === this.draftTime;
    const id = (isOwn ? this.draftId : undefined) ?? newDraftId();
    const draft = writeDraft({ id, time: Math.max(Date.now(), this.draftTime + 1), sheet: this.sheet });
    [this.draftId, this.draftTime] = [draft.id, draft.time];
    warnUnlessStored(draft.id);
    // Browsers limit how often the history may be written.
    if (!isOwn || location.hash || !isStored(draft.id)) {
      history.replaceState(entryFor(draft), '', address());
    }
  }
}

function entryFor(draft: Draft): Entry {
  return { draft: draft.id, unstored: isStored(draft.id) ? undefined : draft };
}

function draftOf(entry: Entry | null): Draft | undefined {
  const known = readDraft(entry?.draft ?? '');
  return entry?.unstored && entry.unstored.time > (known?.time ?? 0) ? writeDraft(entry.unstored) : known;
}

function warnUnlessStored(id: string): void {
  if (isStored(id)) {
    withdraw('storage');
  } else {
    notify(
      'storage',
      'This browser will not store the draft, so it goes with this tab. Press Share to keep it as a link.',
    );
  }
}

function address(): string {
  return location.origin + location.pathname + location.search;
}
