// The bar at the top of the page, and the lesson under it.
import { html } from '../../extension/webview/dom';
import type { Desk } from './desk';
import { allDrafts, type Draft } from './drafts';
import { findExample, type Example } from './gallery';
import { renderMarkdown } from './markdown';
import { notify } from './notices';
import { part } from './page';
import type { Choices } from './protocol';
import type { Sheet } from './sheet';

export class Controls {
  private readonly sheets = part('sheets', HTMLSelectElement);
  private readonly php = part('php', HTMLSelectElement);
  private readonly opcache = part('opcache', HTMLInputElement);
  private listed = '';

  constructor(
    private readonly desk: Desk,
    private readonly change: (settings: Partial<Sheet>) => void,
  ) {
    this.sheets.addEventListener('change', () => this.openChosen());
    this.php.addEventListener('change', () => change({ php: this.php.value }));
    this.opcache.addEventListener('change', () => change({ opcache: this.opcache.checked }));
    part('delete').addEventListener('click', () => desk.deleteDraft());
    part('share').addEventListener('click', () => void this.share());
    addEventListener('storage', () => this.listSheets());

    const menu = part('hint-menu', HTMLDetailsElement);
    addEventListener('click', ({ target }) => (menu.open &&= menu.contains(target as Node)));
    menu.addEventListener('keydown', ({ key }) => (menu.open &&= key !== 'Escape'));
  }

  /** Shows the open sheet's lesson and settings. There are no choices until the analysis has loaded. */
  show(choices: Choices | undefined): void {
    const { sheet } = this.desk;
    this.listSheets();
    this.opcache.checked = sheet.opcache;
    this.php.disabled = !choices;
    if (!choices) {
      return;
    }
    this.php.replaceChildren(...choices.versions.toReversed().map((version) => new Option(`PHP ${version}`, version)));
    this.php.value = sheet.php ?? choices.php;
    part('hint-kinds').replaceChildren(
      ...Object.keys(choices.hints)
        .sort()
        .map((kind) => {
          const box = html('input', { type: 'checkbox' });
          box.checked = sheet.hints[kind] ?? choices.hints[kind] ?? false;
          box.addEventListener('change', () =>
            this.change({ hints: { ...this.desk.sheet.hints, [kind]: box.checked } }),
          );
          return html(
            'label',
            {},
            box,
            kind.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`),
          );
        }),
    );
  }

  /** Also shows the lesson, which an edit may end or bring back. */
  listSheets(): void {
    const { draftId, sheet } = this.desk;
    this.showLesson(findExample(sheet.example));
    const chosen = draftId
      ? `draft ${draftId}`
      : sheet.code === findExample(sheet.example)?.code && `example ${sheet.example ?? ''}`;
    const groups: Record<string, [string, string][]> = {
      Examples: GALLERY.map(({ id, title }) => [title, `example ${id}`]),
      'Your drafts': [
        ...allDrafts().map((draft): [string, string] => [draftTitle(draft), `draft ${draft.id}`]),
        ['New draft', 'new'],
      ],
    };
    // Most keys change nothing here.
    const listed = JSON.stringify([groups, chosen]);
    if (listed !== this.listed) {
      this.listed = listed;
      this.sheets.replaceChildren(
        ...(chosen ? [] : [new Option('Not yet edited', '')]),
        ...Object.entries(groups).map(([label, entries]) =>
          html('optgroup', { label }, ...entries.map((entry) => new Option(...entry))),
        ),
      );
    }
    this.sheets.value = chosen || '';
    part('delete').hidden = !draftId;
  }

  private showLesson(example: Example | undefined): void {
    part('lesson').hidden = !example;
    if (example && example.title !== part('lesson-title').textContent) {
      part('lesson-title').textContent = example.title;
      part('lesson-text').replaceChildren(...renderMarkdown(example.lesson));
    }
  }

  private openChosen(): void {
    const [kind, id = ''] = this.sheets.value.split(' ');
    const example = findExample(id);
    if (kind === 'example' && example) {
      this.desk.openExample(example);
    } else if (kind === 'draft') {
      this.desk.openDraft(id);
    } else {
      this.desk.openBlank();
    }
  }

  private async share(): Promise<void> {
    const link = await this.desk.share(this.php.value || this.desk.sheet.php);
    try {
      await navigator.clipboard.writeText(link);
      notify('sheet', 'The link is copied. It holds the code and the settings.');
    } catch {
      // A page that came over plain HTTP has no clipboard.
      notify('sheet', 'The link is in the address bar. It holds the code and the settings.');
    }
  }
}

function draftTitle({ time, sheet }: Draft): string {
  const when = new Date(time).toLocaleString(undefined, { dateStyle: 'short', timeStyle: 'short' });
  const firstLine = /\S.{0,29}/.exec(sheet.code.replace('<?php', ''))?.[0];
  return `Draft: ${findExample(sheet.example)?.title ?? firstLine ?? 'empty'} (${when})`;
}
