// The heap panel's page: its controls, and one drawing for each version shown.
import type { CollectorStep, FromPage, Heap, Scene, ToPage } from '../src/heap';
import { messageOf } from '../src/messages';
import { html } from './dom';
import { draw } from './drawing';
import { fit, layOut, type Layout, type Size } from './layout';
import { legend } from './legend';

interface View {
  heap: Heap;
  layout: Layout;
}

const stageNames = { roots: 'Roots', trial: 'Trial', restore: 'Restore', free: 'Free' };

/** Below the smallest scale text is hard to read, so the drawing scrolls instead. */
const [smallestScale, stackedScale, largestScale] = [0.7, 0.85, 1.25];

const host = acquireVsCodeApi();
const send = (message: FromPage) => host.postMessage(message);

const previous = button('‹ Previous', 'The heap after the previous statement', () =>
  send({ type: 'step', to: 'previous' }),
);
const next = button('Next ›', 'The heap after the next statement', () => send({ type: 'step', to: 'next' }));
const compare = html('input', { type: 'checkbox' });
const statement = html('p', { id: 'statement' });
const stages = html('nav', { id: 'stages', 'aria-label': 'Collector steps' });
const figures = html('main');
const keys = html('ul', { id: 'legend' });
const notice = html('p', { id: 'notice', role: 'status' });
const header = html(
  'header',
  {},
  html(
    'nav',
    {},
    previous,
    next,
    html('label', { title: 'PHP 5.2, 5.6 and 8 side by side' }, compare, 'Compare versions'),
  ),
  statement,
  stages,
);

let latest: ToPage = { notice: '' };
let views: View[] = [];
/** The index of the collector step shown; -1 for the heap as it is. */
let stage = -1;

function button(text: string, title: string, click: () => void): HTMLButtonElement {
  const element = html('button', { title }, text);
  element.addEventListener('click', click);
  return element;
}

async function show(message: ToPage): Promise<void> {
  if ('notice' in message) {
    showNotice(message.notice);
    return;
  }
  try {
    const arranged = await arrange(message.scene.heaps);
    if (message === latest) {
      views = arranged.views;
      figures.classList.toggle('stacked', arranged.stacked);
      showControls(message.scene);
      showFigures();
    }
  } catch (error) {
    showNotice(`The heap could not be drawn: ${messageOf(error)}`);
  }
}

/** Lays the heaps out in columns, or one above the other where columns would cut them off. */
async function arrange(heaps: Heap[]): Promise<{ views: View[]; stacked: boolean }> {
  const layOutAll = (room: Size) =>
    Promise.all(heaps.map(async (heap) => ({ heap, layout: await layOut(heap, room) })));
  // About what the controls, a caption and the legend leave.
  const height = Math.max(200, innerHeight - 180);
  const width = Math.max(100, innerWidth / heaps.length);
  const columns = await layOutAll({ width, height });
  if (heaps.length === 1 || columns.every(({ layout }) => layout.width * smallestScale < width)) {
    return { views: columns, stacked: false };
  }
  return { views: await layOutAll({ width: innerWidth, height: height / heaps.length }), stacked: true };
}

function showNotice(text: string): void {
  notice.textContent = text;
  document.body.replaceChildren(notice);
}

function showControls({ place, code, comparing, heaps }: Scene): void {
  if (!header.isConnected) {
    document.body.replaceChildren(header, figures, keys);
  }
  previous.disabled = !heaps.at(-1)?.previous;
  next.disabled = !heaps.at(-1)?.next;
  compare.checked = comparing;
  statement.replaceChildren(html('span', {}, `After ${place}`), html('code', { title: code }, code));

  const steps = heaps.reduce<CollectorStep[]>(
    (most, { collector }) => (collector.length > most.length ? collector : most),
    [],
  );
  stage = Math.min(stage, steps.length - 1);
  const stageButton = (index: number, name: string, title: string) =>
    button(name, title, () => {
      stage = index;
      showFigures();
    });
  stages.hidden = steps.length === 0;
  stages.replaceChildren(
    stageButton(-1, 'Heap', 'The heap as it is'),
    html('span', {}, 'Collector:'),
    ...steps.map((step, index) => stageButton(index, `${index + 1} ${stageNames[step.stage]}`, step.text)),
  );
}

function showFigures(): void {
  stages.querySelectorAll('button').forEach((element, index) => {
    element.setAttribute('aria-pressed', String(index - 1 === stage));
  });
  const drawn = views.map(({ heap, layout }) => {
    const step = heap.collector[stage];
    const drawing = draw(layout, step, (location) => send({ type: 'reveal', location }));
    const canvas = html(
      'div',
      { class: 'canvas' },
      heap.nodes.length ? drawing : html('p', {}, 'There is nothing to draw here.'),
    );
    const remark = stage < 0 ? heap.remark : (step?.text ?? idleCollector(heap));
    const caption = html('figcaption', {}, html('h2', {}, heap.engine), remark);
    return { layout, drawing, canvas, figure: html('figure', {}, caption, canvas) };
  });
  figures.classList.toggle('collectable', !stages.hidden);
  figures.replaceChildren(...drawn.map(({ figure }) => figure));
  keys.replaceChildren(...legend(figures));

  // One scale for all, so that versions can be compared.
  const stacked = figures.classList.contains('stacked');
  const room = ({ offsetWidth, offsetHeight }: HTMLElement): Size => ({
    width: offsetWidth - 1,
    height: stacked ? Infinity : offsetHeight - 1,
  });
  const best = Math.min(
    stacked ? stackedScale : largestScale,
    ...drawn.map(({ layout, canvas }) => fit(layout, room(canvas))),
  );
  for (const { layout, drawing } of drawn) {
    drawing.setAttribute('width', String(Math.floor(layout.width * Math.max(smallestScale, best))));
    drawing.querySelector('.selected')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }
}

function idleCollector({ engine }: Heap): string {
  return engine.startsWith('PHP 5.2')
    ? 'There is no collector. A ring stays until the request ends.'
    : 'The collector has nothing to do.';
}

function statementOf(message: ToPage): string {
  return 'scene' in message ? message.scene.place + message.scene.code : '';
}

addEventListener('message', ({ data }: MessageEvent<ToPage>) => {
  if (JSON.stringify(data) === JSON.stringify(latest)) {
    return;
  }
  if (statementOf(data) !== statementOf(latest)) {
    stage = -1;
  }
  latest = data;
  void show(data);
});

let resizing: number | undefined;
addEventListener('resize', () => {
  clearTimeout(resizing);
  resizing = window.setTimeout(() => void show(latest), 100);
});

compare.addEventListener('change', () => send({ type: 'compare', on: compare.checked }));
send({ type: 'ready' });
