import ELK from 'elkjs/lib/elk-api';
import { noStatement, type Direction, type Heap } from '../../extension/src/heap';
import { HeapView } from '../../extension/webview/view';
import type { Editor } from './editor';
import { part } from './page';
import type { Place } from './protocol';

export interface HeapSource {
  /** Undefined when there is no answer for the code and the settings as they are now. */
  heapsAt(at: number): Promise<Heap<Place>[] | undefined>;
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
    this.view = new HeapView(new ELK({ workerUrl: ASSETS.layoutWorker }), {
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

  refresh(): void {
    if (!this.drawingIsQueued) {
      this.drawingIsQueued = true;
      this.enqueue(() => this.draw());
    }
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
    const statement = (await this.source.heapsAt(this.target()))?.at(-1)?.[to];
    if (statement) {
      this.visiting = undefined;
      this.editor.moveTo(statement.from);
    }
  }

  private async draw(): Promise<void> {
    this.drawingIsQueued = false;
    const heaps = await this.source.heapsAt(this.target());
    const statement = heaps?.at(-1)?.statement;
    if (heaps && statement) {
      const code = this.editor.code.slice(statement.from, statement.to);
      this.view.show({ scene: { place: `line ${statement.line}`, code, comparing: this.source.comparing(), heaps } });
    } else if (heaps) {
      this.view.show({ notice: noStatement });
    }
  }
}
