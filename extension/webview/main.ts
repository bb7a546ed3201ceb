// The heap panel's page in VS Code.
import ELK from 'elkjs/lib/elk.bundled.js';
import type { Location } from 'vscode-languageclient';
import type { FromPage, PanelState, ToPage } from '../src/heap';
import { HeapView } from './view';

const editor = acquireVsCodeApi<PanelState>();
const send = (message: FromPage<Location>) => editor.postMessage(message);

const view = new HeapView<Location>(new ELK(), {
  lineOf: ({ range }) => range.start.line + 1,
  step: (to) => send({ type: 'step', to }),
  reveal: (location) => send({ type: 'reveal', location }),
  compare: (on) => {
    editor.setState({ comparing: on });
    send({ type: 'compare', on });
  },
});

document.body.replaceChildren(view.element);
addEventListener('message', ({ data }: MessageEvent<ToPage<Location>>) => view.show(data));
send({ type: 'ready' });
