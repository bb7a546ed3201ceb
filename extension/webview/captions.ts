// What is written on nodes and edges, and how much room it takes.
import type { CollectorStep, HeapEdge, HeapNode, Mark } from '../src/heap';

export const lineHeight = 17;
export const changedSign = 'Δ';
export const ringSign = '↻';

/** "Grey" is the engine's own name for a value on trial. */
export const markWords: Record<Mark, string> = {
  root: 'root',
  grey: 'on trial',
  live: 'live',
  garbage: 'garbage',
  freed: 'freed',
};

/** No text in a drawing is set smaller than this, in pixels. */
export const smallestFont = 12;

/** In characters. A longer label takes more lines. */
const longestLine = 24;

export interface Line {
  role: 'label' | 'count' | 'mark';
  text: string;
}

/** What the collector makes of a node at a step or, outside a run, whether it is garbage. */
export function markOf(node: HeapNode, step: CollectorStep | undefined): Mark | undefined {
  return step ? step.marks[node.id] : node.garbage ? 'garbage' : undefined;
}

export function nodeLines(node: HeapNode, step: CollectorStep | undefined): Line[] {
  const mark = markOf(node, step);
  const lines: Line[] = [
    ...wrap(node.label).map((text): Line => ({ role: 'label', text })),
    { role: 'count', text: countText(node, step) },
    { role: 'mark', text: mark ? markWords[mark] : '' },
  ];
  return lines.filter(({ text }) => text !== '');
}

function countText({ id, refcount, isRef }: HeapNode, step: CollectorStep | undefined): string {
  const trial = step?.counts[id];
  const count = trial !== undefined && refcount && trial !== refcount ? `${refcount} → ${trial}` : (trial ?? refcount);
  // "interned" and "immutable" speak for themselves.
  const counted = count && (/^[a-z]{2}/.test(count) ? count : `refcount ${count}`);
  return [counted, isRef && 'is_ref'].filter(Boolean).join(' · ');
}

export function edgeText({ label = '', changed }: HeapEdge): string {
  return `${changed ? changedSign : ''} ${label.replace(/\s/g, ' ')}`.trim();
}

/** Breaks at spaces, and after :: or |. A name is never cut. */
function wrap(text: string): string[] {
  const lines = [''];
  for (const word of text.replace(/\s/g, ' ').split(/(?<= |::|\|)/)) {
    const line = lines.pop() ?? '';
    lines.push(...(line && (line + word).trimEnd().length > longestLine ? [line, word] : [line + word]));
  }
  return lines.map((line) => line.trimEnd());
}

const ruler = document.createElement('canvas').getContext('2d');

export function fontOf(role: Line['role'] | 'edge'): string {
  const theme = getComputedStyle(document.documentElement);
  const code = theme.getPropertyValue('--code-font');
  const prose = theme.getPropertyValue('--prose-font');
  const small = `${smallestFont}px`;
  return {
    label: `bold 13px ${code}`,
    edge: `${small} ${code}`,
    count: `${small} ${prose}`,
    mark: `bold ${small} ${prose}`,
  }[role];
}

export function textWidth(text: string, role: Line['role'] | 'edge'): number {
  if (!ruler) {
    throw new Error('This window cannot measure text.');
  }
  ruler.font = fontOf(role);
  return Math.ceil(ruler.measureText(text).width);
}
