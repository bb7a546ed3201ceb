// Shows hints in the editor. They move with edits until new ones arrive.
import { StateEffect, StateField } from '@codemirror/state';
import { Decoration, EditorView, WidgetType, type DecorationSet } from '@codemirror/view';
import { html } from '../../extension/webview/dom';
import type { Hint } from './protocol';

class HintWidget extends WidgetType {
  constructor(private readonly label: string) {
    super();
  }

  override eq(other: HintWidget): boolean {
    return other.label === this.label;
  }

  override toDOM(): HTMLElement {
    return html('span', { class: 'hint' }, this.label);
  }

  override ignoreEvent(): boolean {
    return false;
  }
}

export const setHints = StateEffect.define<Hint[]>();

export const hints = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, { changes, effects }) {
    const fresh = effects.find((effect) => effect.is(setHints))?.value;
    return fresh
      ? Decoration.set(
          fresh.map(({ at, label }) => Decoration.widget({ widget: new HintWidget(label), side: 1 }).range(at)),
        )
      : shown.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
