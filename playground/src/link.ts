// A sheet as the fragment of a link. docs/playground.md gives the format.
import { findExample } from './gallery';
import { longestCode, newSheet, sizeLimit, type Sheet } from './sheet';

/** Names an example and its settings, without its code. */
export function settingsFragment({ example, php, opcache, comparing, hints }: Sheet): string {
  const switched = (on: boolean) => Object.keys(hints).filter((kind) => hints[kind] === on);
  const fields = {
    example,
    php,
    opcache: opcache ? '1' : '',
    compare: comparing ? '1' : '',
    show: switched(true).join(' '),
    hide: switched(false).join(' '),
  };
  return String(new URLSearchParams(Object.entries(fields).filter((field): field is [string, string] => !!field[1])));
}

/** The code comes first: a link that is cut short then fails its checksum, or at worst loses a setting. */
export async function toFragment(sheet: Sheet): Promise<string> {
  const packed = new Blob([sheet.code]).stream().pipeThrough(new CompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  const code = base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
  return `code=${code}&at=${sheet.cursor}&${settingsFragment(sheet)}`;
}

/** Throws an error whose message is for the user. */
export async function fromFragment(fragment: string): Promise<Sheet> {
  const fields = new URLSearchParams(fragment);
  const example = findExample(fields.get('example') ?? undefined);
  const packed = fields.get('code');
  const code = packed === null ? example?.code : await unpack(packed);
  if (code === undefined) {
    throw new Error('This link is damaged: it holds no code, and names no example in the gallery.');
  }
  const switched = (name: string, on: boolean) =>
    (fields.get(name)?.split(' ') ?? []).map((kind) => [kind, on] as const);
  const sheet = newSheet(code, example?.id);
  const cursor = fields.get('at') ?? '';
  return {
    ...sheet,
    php: fields.get('php') ?? undefined,
    opcache: fields.get('opcache') === '1',
    comparing: fields.get('compare') === '1',
    hints: Object.fromEntries([...switched('show', true), ...switched('hide', false)]),
    cursor: /^\d+$/.test(cursor) ? Number(cursor) : sheet.cursor,
  };
}

async function unpack(packed: string): Promise<string> {
  let code = '';
  try {
    const bytes = Uint8Array.from(atob(packed.replaceAll('-', '+').replaceAll('_', '/')), (byte) => byte.charCodeAt(0));
    const reader = new Blob([bytes])
      .stream()
      .pipeThrough(new DecompressionStream('deflate'))
      .pipeThrough(new TextDecoderStream())
      .getReader();
    // In pieces, since a short link can unpack to gigabytes.
    for (let piece = await reader.read(); !piece.done && code.length <= longestCode; piece = await reader.read()) {
      code += piece.value;
    }
  } catch (error) {
    throw new Error('This link is damaged: its code is cut short or changed. Ask for the whole link.', {
      cause: error,
    });
  }
  if (code.length > longestCode) {
    throw new Error(`The code in this link is too long. ${sizeLimit}`);
  }
  return code;
}
