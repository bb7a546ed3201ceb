import { changedSign, markWords, ringSign } from './captions';
import { html } from './dom';

const entries = [
  ['changed', changedSign, 'changed by this statement'],
  ['ring', ringSign, 'in a ring'],
  ['root', markWords.root, 'in the root buffer'],
  ['grey', markWords.grey, 'reached from a root'],
  ['live', markWords.live, 'held from outside'],
  ['garbage', markWords.garbage, 'unreachable, not yet freed'],
  ['freed', markWords.freed, 'by the collector'],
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
