import { changedSign, ringSign } from './captions';
import { html } from './dom';

const entries = [
  ['changed', changedSign, 'changed by this statement'],
  ['ring', ringSign, 'in a ring'],
  ['garbage', '', 'unreachable, not yet freed'],
  ['uncertain', '?', 'uncertain'],
  ['symbolic', 'n', 'holders outside this function'],
  ['selected', '', 'at the cursor'],
] as const;

/** Explains the signs that the drawings use, and no others. */
export function legend(drawings: Element): HTMLElement[] {
  return entries
    .filter(([state]) => drawings.querySelector(`.${state}`))
    .map(([state, sign, meaning]) => html('li', {}, html('span', { class: `key ${state}` }, sign), meaning));
}
