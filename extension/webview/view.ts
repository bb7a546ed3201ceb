// The heap panel, for VS Code and the playground: its controls, and one drawing for each version shown.
import type { ELK } from 'elkjs/lib/elk-api';
import { chosenHeap, type CollectorStep, type Direction, type Heap, type Scene, type ToPage } from '../src/heap';
import { messageOf } from '../src/messages';
import { arrange, type Arrangement } from './arrange';
import { button, html } from './dom';
import { draw, type Links } from './drawing';
import { fit, legibleScale, type Size } from './layout';
import { legend } from './legend';
import { plot } from './plot';

/** What the panel asks of the editor beside it. A `Place` is that editor's own way to point into the code. */
export interface Host<Place> extends Links<Place> {
  step(to: Direction): void;
  compare(on: boolean): void;
}

/** The heap as it is, then the collector's steps in their order. */
const stageNames = ['Heap', '1 Roots', '2 Trial', '3 Restore', '4 Free'];

/** A small heap is not blown up to fill the room. */
const [largestScale, largestStackedScale] = [1.25, 0.9];
const [zoomFactor, mostZoom] = [1.4, 3];

/** About what the controls, a caption and the legend take, in pixels. */
const [controlsHeight, captionHeight] = [130, 50];
/** The height to lay out for where the page itself scrolls. */
const tallPage = 4000;
const resizeRestMilliseconds = 100;

export class HeapView<Place> {
  readonly element = html('div', { class: 'heap-view' });

  private readonly previous = button('‹ Previous', 'The heap after the previous statement', () =>
    this.host.step('previous'),
  );
  private readonly next = button('Next ›', 'The heap after the next statement', () => this.host.step('next'));
  private readonly compare = html('input', { type: 'checkbox' });
  private readonly statement = html('p', { id: 'statement' });
  private readonly stageButtons = stageNames.map((name, index) =>
    button(name, index === 0 ? 'The heap as it is' : '', () => this.showStage(index - 1)),
  );
  private readonly stages = html(
    'nav',
    { id: 'stages', 'aria-label': 'Collector steps' },
    this.stageButtons[0],
    html('span', {}, 'Collector:'),
    ...this.stageButtons.slice(1),
  );
  private readonly figures = html('div', { class: 'figures' });
  private readonly keys = html('ul', { id: 'legend' });
  private readonly zoomOut = button('−', 'Zoom out', () => this.zoomTo(this.scale / zoomFactor));
  private readonly zoomIn = button('+', 'Zoom in', () => this.zoomTo(this.scale * zoomFactor));
  private readonly header = html(
    'header',
    {},
    html(
      'nav',
      { 'aria-label': 'Statements' },
      this.previous,
      this.next,
      html('label', { title: 'This version beside the other generations of PHP' }, this.compare, 'Compare versions'),
    ),
    this.statement,
    this.stages,
  );
  private readonly footer = html(
    'footer',
    {},
    this.keys,
    html(
      'nav',
      { 'aria-label': 'Zoom' },
      this.zoomOut,
      button('Fit', 'Show the whole drawing', () => this.zoomTo(0)),
      this.zoomIn,
    ),
  );

  private latest: ToPage<Place> = { notice: '' };
  private arrangement: Arrangement<Place> = { figures: [], stacked: false };
  /** The index of the collector step shown; -1 for the heap as it is. */
  private stage = -1;
  /** The scale that the user has asked for, if any. None goes below the one that shows the whole drawing. */
  private zoom: number | undefined;
  private scale = 1;
  private drawnIn: Size | undefined;

  constructor(
    private readonly elk: ELK,
    private readonly host: Host<Place>,
  ) {
    this.compare.addEventListener('change', () => host.compare(this.compare.checked));
    this.zoomOut.ariaLabel = this.zoomOut.title;
    this.zoomIn.ariaLabel = this.zoomIn.title;
    let resizing: number | undefined;
    new ResizeObserver(() => {
      clearTimeout(resizing);
      // Drawing again would lose a click that is under way, so that waits for a real change.
      if (JSON.stringify(this.room()) !== JSON.stringify(this.drawnIn)) {
        resizing = window.setTimeout(() => void this.render(), resizeRestMilliseconds);
      }
    }).observe(this.element);
  }

  show(message: ToPage<Place>): void {
    if (JSON.stringify(message) === JSON.stringify(this.latest)) {
      return;
    }
    if (statementOf(message) !== statementOf(this.latest)) {
      this.stage = -1;
      this.zoom = undefined;
    }
    this.latest = message;
    void this.render();
  }

  private async render(): Promise<void> {
    const message = this.latest;
    if ('notice' in message) {
      this.showNotice(message.notice);
      return;
    }
    const room = (this.drawnIn = this.room());
    try {
      const arrangement = await arrange(this.elk, message.scene.heaps, room);
      if (message === this.latest) {
        this.arrangement = arrangement;
        this.showControls(message.scene);
        this.showFigures();
      }
    } catch (error) {
      this.showNotice(`The heap could not be drawn: ${messageOf(error)}`);
    }
  }

  /** A page sets --grows where the panel takes the height of its drawings, as the playground does on a phone. */
  private room(): Size {
    const { offsetWidth, offsetHeight } = this.element;
    const grows = getComputedStyle(this.element).getPropertyValue('--grows') === 'yes';
    const height = grows ? tallPage : offsetHeight - controlsHeight - captionHeight;
    return { width: Math.max(100, offsetWidth), height: Math.max(100, height) };
  }

  private showNotice(text: string): void {
    this.element.replaceChildren(html('p', { id: 'notice', role: 'status' }, text));
  }

  private showControls({ place, code, comparing, heaps }: Scene<Place>): void {
    if (!this.header.isConnected) {
      this.element.replaceChildren(this.header, this.figures, this.footer);
    }
    this.previous.disabled = !chosenHeap(heaps)?.previous;
    this.next.disabled = !chosenHeap(heaps)?.next;
    this.compare.checked = comparing;
    this.statement.replaceChildren(html('span', {}, `After ${place}`), html('code', { title: code }, code));

    const steps = heaps.reduce<CollectorStep[]>(
      (most, { collector }) => (collector.length > most.length ? collector : most),
      [],
    );
    this.stage = Math.min(this.stage, steps.length - 1);
    // The buttons stay, so that they keep the focus and lose no click.
    this.stages.hidden = steps.length === 0;
    steps.forEach(({ text }, index) => this.stageButtons[index + 1]?.setAttribute('title', text));
  }

  private showStage(stage: number): void {
    this.stage = stage;
    this.showFigures();
  }

  private zoomTo(zoom: number): void {
    this.zoom = zoom;
    this.showFigures();
  }

  private showFigures(): void {
    const { stage, figures } = this;
    const { stacked } = this.arrangement;
    this.stageButtons.forEach((element, index) => element.setAttribute('aria-pressed', String(index - 1 === stage)));
    const scrolled = [...figures.querySelectorAll('.canvas')].map(({ scrollLeft, scrollTop }) => ({
      left: scrollLeft,
      top: scrollTop,
    }));
    const { scrollTop } = figures;
    const drawn = this.arrangement.figures.map(({ heap, layout }) => {
      const step = heap.collector[stage];
      const drawing = draw(layout, step, this.host);
      const canvas = html(
        'div',
        { class: 'canvas' },
        heap.nodes.length ? drawing : html('p', {}, 'There is nothing to draw here.'),
      );
      const remark = stage < 0 || heap.series ? heap.remark : (step?.text ?? idleCollector(heap));
      const caption = html('figcaption', {}, html('h2', {}, heap.engine), remark, heap.series && plot(heap.series));
      return { layout, drawing, canvas, figure: html('figure', {}, caption, canvas) };
    });
    figures.classList.toggle('stacked', stacked);
    figures.classList.toggle('collectable', !this.stages.hidden);
    figures.replaceChildren(...drawn.map(({ figure }) => figure));
    this.keys.replaceChildren(...legend(figures));

    this.scaleFigures(drawn);
    drawn.forEach(({ canvas }, index) => canvas.scrollTo(scrolled[index] ?? {}));
    figures.scrollTop = scrollTop;
  }

  /** One scale for all, so that versions can be compared. */
  private scaleFigures(drawn: { layout: Size; drawing: SVGElement; canvas: HTMLElement }[]): void {
    const { stacked } = this.arrangement;
    const resize = (scale: number) => {
      for (const { layout, drawing } of drawn) {
        drawing.setAttribute('width', String(Math.floor(layout.width * scale)));
      }
    };
    // Drawings get a size before any room is measured, so that a scroll bar that they need is already there.
    const largest = stacked ? largestStackedScale : largestScale;
    resize(largest);
    const room = ({ offsetWidth, offsetHeight }: HTMLElement): Size => ({
      width: offsetWidth - 1,
      height: Math.max(1, stacked ? this.figures.offsetHeight - captionHeight : offsetHeight - 1),
    });
    const whole = Math.min(largest, ...drawn.map(({ layout, canvas }) => fit(layout, room(canvas))));
    this.scale = Math.max(whole, Math.min(this.zoom ?? legibleScale, mostZoom));
    resize(this.scale);
    this.zoomOut.disabled = this.scale === whole;
    this.zoomIn.disabled = this.scale === mostZoom;
  }
}

function idleCollector({ engine, remark = '', nodes }: Heap): string {
  const idle = engine.startsWith('PHP 5.2') ? 'There is no collector.' : 'The collector has nothing to do.';
  const stays = engine.startsWith('PHP 5.2') && nodes.some((node) => node.inRing);
  return [remark, idle, stays ? 'A ring stays until the request ends.' : ''].join(' ').trim();
}

function statementOf(message: ToPage<unknown>): string {
  return 'scene' in message ? message.scene.place + message.scene.code : '';
}
