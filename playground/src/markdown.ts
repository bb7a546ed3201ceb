import { Parser, type Node as MarkdownNode } from 'commonmark';
import { button, html } from '../../extension/webview/dom';

const tags: Record<string, keyof HTMLElementTagNameMap> = {
  paragraph: 'p',
  strong: 'strong',
  emph: 'em',
  code: 'code',
  code_block: 'pre',
  list: 'ul',
  item: 'li',
};

/** Builds elements, never markup, so HTML in the source stays text. A link is a button that calls `follow`. */
export function renderMarkdown(source: string, follow?: (target: string) => void): (Node | string)[] {
  const render = (node: MarkdownNode): (Node | string)[] => {
    const content: (Node | string)[] = [node.type === 'softbreak' ? ' ' : (node.literal ?? '')];
    for (let child = node.firstChild; child; child = child.next) {
      content.push(...render(child));
    }
    if (node.type === 'link' && follow) {
      return [linkButton(content, () => follow(node.destination ?? ''))];
    }
    const tag = tags[node.type];
    return tag ? [html(tag, {}, ...content)] : content;
  };
  return render(new Parser().parse(source));
}

export function linkButton(content: (Node | string)[], click: () => void): HTMLButtonElement {
  const link = button('', '', click);
  link.className = 'link';
  link.append(...content);
  return link;
}
