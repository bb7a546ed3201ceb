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

const longestLabel = 30;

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
    { role: 'label', text: shorten(node.label) },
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
  return `${changed ? changedSign : ''} ${shorten(label)}`.trim();
}

function shorten(text: string): string {
  const characters = Array.from(text.replace(/\s/g, ' '));
  return characters.length > longestLabel ? `${characters.slice(0, longestLabel - 1).join('')}…` : characters.join('');
}

const ruler = document.createElement('canvas').getContext('2d');

export function fontOf(role: Line['role'] | 'edge'): string {
  const theme = getComputedStyle(document.documentElement);
  const code = theme.getPropertyValue('--code-font');
  const prose = theme.getPropertyValue('--prose-font');
  return { label: `bold 13px ${code}`, edge: `12px ${code}`, count: `12px ${prose}`, mark: `bold 11px ${prose}` }[role];
}

export function textWidth(text: string, role: Line['role'] | 'edge'): number {
  if (!ruler) {
    throw new Error('This window cannot measure text.');
  }
  ruler.font = fontOf(role);
  return Math.ceil(ruler.measureText(text).width);
}
