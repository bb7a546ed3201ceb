import { closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { php } from '@codemirror/lang-php';
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics, type Diagnostic } from '@codemirror/lint';
import { EditorState, type Extension } from '@codemirror/state';
import {
  activateHover,
  closeHoverTooltips,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  hoverTooltip,
  keymap,
  lineNumbers,
  tooltips,
  type Tooltip,
} from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import { hints, setHints } from './hints';
import type { Finding, Hint } from './protocol';
import { longestCode } from './sheet';

export interface EditorEvents {
  /** `replacesAll` is true if none of the old code is left but its opening tag. */
  edited(replacesAll: boolean): void;
  moved(): void;
  refused(length: number): void;
  hover(at: number): Promise<Tooltip | null>;
  quickFix(): void;
}

/** The code editor. Tab is left to the browser, so that the keyboard can always leave it. */
export class Editor {
  private readonly view: EditorView;
  private readonly extensions: Extension;
  private keyboardHover: Tooltip | null | undefined;

  constructor(parent: HTMLElement, events: EditorEvents) {
    const command = (run: () => void) => () => {
      run();
      return true;
    };
    this.extensions = [
      lineNumbers(),
      highlightActiveLine(),
      highlightSpecialChars(),
      history(),
      php(),
      syntaxHighlighting(classHighlighter),
      indentUnit.of('    '),
      indentOnInput(),
      bracketMatching(),
      closeBrackets(),
      hints,
      tooltips({
        tooltipSpace: () => ({
          left: 4,
          top: 4,
          right: document.documentElement.clientWidth - 4,
          bottom: innerHeight - 4,
        }),
      }),
      hoverTooltip((_, at, side) => this.keyboardHover ?? events.hover(side < 0 ? at - 1 : at), { hideOnChange: true }),
      keymap.of([
        { key: 'Mod-i', run: command(() => void this.hoverAtCursor(events)) },
        { key: 'Mod-.', run: command(() => events.quickFix()) },
        { key: 'Escape', run: command(() => this.view.dispatch({ effects: closeHoverTooltips })) },
        ...closeBracketsKeymap,
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': 'PHP code' }),
      EditorState.transactionFilter.of((transaction) => {
        if (transaction.newDoc.length <= longestCode) {
          return transaction;
        }
        events.refused(transaction.newDoc.length);
        return [];
      }),
      EditorView.updateListener.of(({ docChanged, selectionSet, startState, changes }) => {
        if (docChanged) {
          let left = '';
          changes.iterGaps((from, _, length) => (left += startState.sliceDoc(from, from + length)));
          events.edited(/^\s*(<\?php)?\s*$/i.test(left));
        } else if (selectionSet) {
          events.moved();
        }
      }),
    ];
    this.view = new EditorView({ parent });
    // A lesson or a finding that appears takes its room from the editor.
    new ResizeObserver(() => this.keepInSight()).observe(parent);
  }

  get code(): string {
    return this.view.state.doc.toString();
  }

  get cursor(): number {
    return this.view.state.selection.main.head;
  }

  get cursorLine(): number {
    return this.view.state.doc.lineAt(this.cursor).number;
  }

  /** Takes the focus back without scrolling, and closes any hover. */
  resume(): void {
    this.view.dispatch({ effects: closeHoverTooltips });
    this.view.focus();
  }

  /** Starts afresh, with nothing to undo. */
  open(code: string, cursor: number): void {
    const doc = EditorState.create().toText(code);
    const selection = { anchor: Math.min(cursor, doc.length) };
    this.view.setState(EditorState.create({ doc, selection, extensions: this.extensions }));
    this.view.requestMeasure({ read: () => null, write: () => this.keepInSight() });
  }

  moveTo(at: number): void {
    const anchor = Math.min(at, this.view.state.doc.length);
    this.view.dispatch({ selection: { anchor }, effects: closeHoverTooltips });
    this.keepInSight();
  }

  /** Only the editor scrolls: on a phone the page would jump away from the button that was pressed. */
  private keepInSight(): void {
    const { scrollDOM } = this.view;
    const { top, bottom } = this.view.lineBlockAt(this.cursor);
    if (top < scrollDOM.scrollTop || bottom > scrollDOM.scrollTop + scrollDOM.clientHeight) {
      scrollDOM.scrollTop = top - scrollDOM.clientHeight / 2;
    }
  }

  /** Moves the cursor, and brings the editor into sight with the focus. */
  visit(at: number): void {
    this.moveTo(at);
    this.view.dispatch({ scrollIntoView: true });
    this.view.focus();
  }

  apply({ edits }: Finding['fixes'][number]): void {
    this.view.dispatch({ changes: edits, userEvent: 'input.fix' });
    this.view.focus();
  }

  showHints(fresh: Hint[]): void {
    this.view.dispatch({ effects: setHints.of(fresh) });
  }

  underline(diagnostics: Diagnostic[]): void {
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }

  /** The answer is fetched first, since CodeMirror drops a hover that is still awaited when anything is redrawn. */
  private async hoverAtCursor(events: EditorEvents): Promise<void> {
    const { cursor } = this;
    const side = /[\w$]/.test(this.view.state.sliceDoc(cursor, cursor + 1)) ? 1 : -1;
    const tooltip = await events.hover(side < 0 ? cursor - 1 : cursor);
    if (this.cursor === cursor) {
      this.keyboardHover = tooltip;
      activateHover(this.view, cursor, side, {
        until: ({ docChanged, newSelection }) => docChanged || newSelection.main.head !== cursor,
      });
      this.keyboardHover = undefined;
    }
  }
}
