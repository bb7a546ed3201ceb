import { messageOf } from '../../extension/src/messages';
import { allDrafts, deleteDraft, newDraftId, readDraft, writeDraft } from './drafts';
import { findExample, type Example } from './gallery';
import { fromFragment, settingsFragment, toFragment } from './link';
import { notify, withdraw } from './notices';
import { newSheet, type Sheet } from './sheet';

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
    const named = readDraft((history.state as { draft?: string } | null)?.draft ?? '');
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
      history[entry]({ draft: id }, '', address());
      withdraw('sheet');
      [this.sheet, this.draftId, this.draftTime] = [{ ...newSheet(''), ...draft.sheet }, id, draft.time];
      this.opened();
    } else {
      notify('sheet', 'That draft has been deleted.');
      this.stored();
    }
  }

  deleteDraft(): void {
    const draft = readDraft(this.draftId ?? '');
    if (draft) {
      deleteDraft(draft.id);
      this.draftId = undefined;
      this.openExample(findExample(draft.sheet.example) ?? GALLERY[0]);
      notify('sheet', 'The draft is deleted.', 'Undo', () => {
        writeDraft(draft);
        this.openDraft(draft.id);
      });
    }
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
    if (!isOwn || location.hash) {
      history.replaceState({ draft: id }, '', address());
    }
    [this.draftId, this.draftTime] = [id, Math.max(Date.now(), this.draftTime + 1)];
    if (writeDraft({ id, time: this.draftTime, sheet: this.sheet })) {
      withdraw('storage');
    } else {
      notify(
        'storage',
        'This browser will not store the draft, so a reload loses it. Press Share to keep it as a link.',
      );
    }
  }
}

function address(): string {
  return location.origin + location.pathname + location.search;
}
