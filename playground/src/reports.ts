// Findings, predicted output and hovers, as the page shows them.
import type { Tooltip } from '@codemirror/view';
import { button, html } from '../../extension/webview/dom';
import type { Editor } from './editor';
import type { HeapPane } from './heapPane';
import { linkButton, renderMarkdown } from './markdown';
import { part } from './page';
import type { Finding, Hover, OutputLine, Place } from './protocol';

/** More lines than this would hold up typing while the browser lays them out. */
const mostOutputLines = 200;

export class Reports {
  private findings: { finding: Finding; item: HTMLElement }[] = [];
  /** The code that they were found in. */
  private code: string | undefined;
  /** The code in which a fix was asked for, before its findings had come. */
  private fixAskedIn: string | undefined;

  constructor(
    private readonly editor: Editor,
    private readonly heap: HeapPane,
  ) {}

  /** Undefined means that the analysis gave no answer. */
  showFindings(findings: Finding[] | undefined): void {
    const { code } = this.editor;
    const actionsOf = ({ fixes, heapAction, place }: Finding) =>
      [
        ...fixes.map((fix) => ({ name: fix.title, run: () => this.editor.apply(fix) })),
        ...(heapAction ? [{ name: heapAction, run: () => this.heap.showAt(place.from) }] : []),
      ].map(({ name, run }) => ({
        name,
        // Its offsets are those of the code that was analysed.
        apply: () => {
          if (this.editor.code === code) {
            run();
          }
        },
      }));
    this.editor.underline(
      (findings ?? []).map((finding) => ({
        from: finding.place.from,
        to: finding.place.to,
        severity: finding.severity === 'information' ? 'info' : finding.severity,
        source: finding.code,
        message: finding.message,
        actions: actionsOf(finding),
      })),
    );
    this.findings = (findings ?? []).map((finding) => ({
      finding,
      item: html(
        'li',
        { class: `finding ${finding.severity}` },
        html(
          'p',
          {},
          html('strong', {}, `${finding.severity} ${finding.code}`),
          ' ',
          this.lineLink(finding.place),
          ' ',
          html('span', { class: 'message' }, finding.message),
        ),
        html('ul', {}, ...finding.related.map(({ place, text }) => html('li', {}, this.lineLink(place), ' ', text))),
        html('p', { class: 'actions' }, ...actionsOf(finding).map(({ name, apply }) => button(name, '', apply))),
      ),
    }));
    fill('findings', findings && this.findings.map(({ item }) => item), 'None in this code.');
    this.code = code;
    if (this.fixAskedIn === code) {
      this.focusFix();
    }
    this.fixAskedIn = undefined;
  }

  /** Focuses the first action of the finding that is nearest to the cursor. */
  focusFix(): void {
    const { code, cursor, cursorLine } = this.editor;
    if (code !== this.code) {
      this.fixAskedIn = code;
      return;
    }
    const [nearest] = this.findings
      .filter(({ item }) => item.querySelector('.actions button'))
      .map(({ finding, item }) => ({ item, rank: rankOf(finding, cursor, cursorLine) }))
      .sort((a, b) => a.rank.closeness - b.rank.closeness || a.rank.extent - b.rank.extent);
    nearest?.item.querySelector<HTMLElement>('.actions button')?.focus();
  }

  showOutput(lines: OutputLine[] | undefined): void {
    const items = lines
      ?.slice(0, mostOutputLines)
      .map(({ place, text, certain }) =>
        html('li', {}, this.lineLink(place), html('samp', {}, certain ? text : `~ ${text}`)),
      );
    if (lines && lines.length > mostOutputLines) {
      items?.push(remark(`And ${lines.length - mostOutputLines} more lines.`));
    }
    if (lines?.some(({ certain }) => !certain)) {
      items?.push(remark('A line that starts with ~ is not certain to the byte.'));
    }
    fill('output', items, "Call xdebug_debug_zval('a') to see what it would print for $a.");
  }

  tooltip({ place, markdown, dump }: Hover): Tooltip {
    const follow = (target: string) => {
      if (target === 'heap:') {
        this.heap.showAt(place.to);
      } else if (target === 'dump:') {
        part('dump-title').textContent = `${dump.subject} on ${dump.engine}`;
        part('dump-text').textContent = dump.text;
        part('dump', HTMLDialogElement).showModal();
      } else {
        this.editor.visit(Number(target.replace('offset:', '')));
      }
    };
    const create = () => ({ dom: html('div', { class: 'hover' }, ...renderMarkdown(markdown, follow)) });
    return { pos: place.from, end: place.to, create };
  }

  private lineLink(place: Place | undefined): HTMLElement | undefined {
    return place && linkButton([`line ${place.line}`], () => this.editor.visit(place.from));
  }
}

/** A finding around the cursor is closest, then one that points there, then one on its line. Of two, the smaller wins. */
function rankOf({ place, related }: Finding, cursor: number, line: number): { closeness: number; extent: number } {
  const distance = ({ from, to }: Place) => Math.max(0, from - cursor, cursor - to);
  if (distance(place) === 0) {
    return { closeness: 0, extent: place.to - place.from };
  }
  const pointsThere = related.some((note) => note.place && distance(note.place) === 0);
  return { closeness: pointsThere ? 1 : place.line === line ? 2 : 3, extent: distance(place) };
}

function fill(id: string, items: HTMLElement[] | undefined, whenEmpty: string): void {
  part(id).replaceChildren(...(items?.length ? items : [remark(items ? whenEmpty : 'The analysis gave no answer.')]));
}

function remark(text: string): HTMLLIElement {
  return html('li', { class: 'remark' }, text);
}
