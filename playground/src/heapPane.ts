import ELK from 'elkjs/lib/elk-api';
import { noStatement, type Direction, type Heap } from '../../extension/src/heap';
import { HeapView } from '../../extension/webview/view';
import type { Editor } from './editor';
import { notify } from './notices';
import { part } from './page';
import type { Place } from './protocol';

export interface HeapSource {
  /** Undefined when the code or the settings have changed meanwhile. */
  heapsAt(at: number): Promise<{ answer: Heap<Place>[] | undefined } | undefined>;
  comparing(): boolean;
  compare(on: boolean): void;
}

/** Keeps the heap panel on the statement at the cursor. */
export class HeapPane {
  private readonly view: HeapView<Place>;
  /** Each step and drawing starts from where the last one ended, however fast they are asked for. */
  private queue = Promise.resolve();
  private drawingIsQueued = false;
  /** After a click on an edge the drawing stays, so that a ring can be walked. */
  private visiting: { cursor: number; from: number; code: string } | undefined;

  constructor(
    private readonly editor: Editor,
    private readonly source: HeapSource,
  ) {
    const layoutWorker = new Worker(ASSETS.layoutWorker);
    layoutWorker.addEventListener('error', () =>
      notify('analysis', 'The heap cannot be drawn: its layout did not load.', 'Reload', () => location.reload()),
    );
    this.view = new HeapView(new ELK({ workerFactory: () => layoutWorker }), {
      lineOf: ({ line }) => line,
      step: (to) => this.enqueue(() => this.step(to)),
      compare: (on) => source.compare(on),
      reveal: ({ from }) => {
        this.visiting = { cursor: from, from: this.target(), code: editor.code };
        editor.visit(from);
      },
    });
    part('heap').replaceChildren(this.view.element);
  }

  refresh(): Promise<void> {
    if (!this.drawingIsQueued) {
      this.drawingIsQueued = true;
      this.enqueue(() => this.draw());
    }
    return this.queue;
  }

  showAt(at: number): void {
    this.visiting = undefined;
    this.editor.moveTo(at);
    this.view.element.scrollIntoView({ block: 'nearest' });
  }

  private target(): number {
    const { cursor, code } = this.editor;
    if (this.visiting?.cursor !== cursor || this.visiting.code !== code) {
      this.visiting = undefined;
    }
    return this.visiting?.from ?? cursor;
  }

  private enqueue(work: () => Promise<void>): void {
    this.queue = this.queue.then(work).catch(reportError);
  }

  private async step(to: Direction): Promise<void> {
    const statement = (await this.source.heapsAt(this.target()))?.answer?.[0]?.[to];
    if (statement) {
      this.visiting = undefined;
      this.editor.moveTo(statement.from);
    }
  }

  private async draw(): Promise<void> {
    this.drawingIsQueued = false;
    const current = await this.source.heapsAt(this.target());
    const heaps = current?.answer;
    const statement = heaps?.[0]?.statement;
    if (heaps && statement) {
      const code = this.editor.code.slice(statement.from, statement.to);
      this.view.show({ scene: { place: `line ${statement.line}`, code, comparing: this.source.comparing(), heaps } });
    } else if (current) {
      this.view.show({ notice: heaps ? noStatement : 'The analysis gave no answer.' });
    }
  }
}
