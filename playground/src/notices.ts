import { button, html } from '../../extension/webview/dom';
import { part } from './page';

/** A new message takes the place of the last one on its topic. One about the code goes when that changes. */
type Topic = 'sheet' | 'storage' | 'analysis' | 'code';

const shown = new Map<Topic, HTMLElement>();

export function notify(topic: Topic, text: string, actionName = '', action?: () => void): void {
  const dismiss = button('×', 'Dismiss', () => withdraw(topic));
  dismiss.ariaLabel = dismiss.title;
  const notice = html('p', {}, html('span', {}, text), action && button(actionName, '', action), dismiss);
  withdraw(topic);
  shown.set(topic, notice);
  part('notices').append(notice);
}

export function withdraw(topic: Topic): void {
  shown.get(topic)?.remove();
  shown.delete(topic);
}
