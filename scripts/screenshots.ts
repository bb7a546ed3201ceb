// npm run screenshots: retakes docs/images/ in real VS Code, from the files in scripts/scenes/.
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { Editor } from '../extension/test/editor';
import { main, root } from './project';

const editor = new Editor();

const themes = {
  light: () => editor.chooseTheme('Light Modern', 'vs'),
  dark: () => editor.chooseTheme('Dark Modern', 'vs-dark'),
};

async function save(name: string): Promise<void> {
  await pause(1500); // for fades, and for the panel to lay itself out again
  await editor.page.screenshot({ path: path.join(root, 'docs', 'images', `${name}.png`) });
}

async function saveInBothThemes(name: string): Promise<void> {
  for (const [shade, choose] of Object.entries(themes)) {
    await choose();
    await editor.page.mouse.move(0, 0);
    await save(`${name}-${shade}`);
  }
}

async function showHeap(file: string, line: number, column: number): Promise<void> {
  await editor.open(file);
  await editor.goTo(line, column);
  await editor.command('zvalens: Show Heap');
  await editor.heap.locator('#statement', { hasText: `${file}:${line}` }).waitFor();
}

async function hints(): Promise<void> {
  await themes.dark();
  await editor.open('Client.php');
  await editor.code.getByText('cycle').waitFor();
  await editor.command('Problems: Focus on Problems View');
  await editor.open('Client.php');
  await editor.hover(14, 11, /IS_ARRAY/);
  await save('hints');
  await editor.command('View: Hide Panel');
}

async function heaps(): Promise<void> {
  await showHeap('Client.php', 17, 12);
  await saveInBothThemes('heap-class');
  await editor.command('View: Close All Editors');
  await showHeap('ring.php', 6, 12);
  await saveInBothThemes('heap-textbook');

  await showHeap('ring.php', 7, 11);
  await editor.heap.getByLabel('Compare versions').check();
  await editor.heap.locator('h2', { hasText: 'PHP 5.2' }).waitFor();
  await editor.heap.getByRole('button', { name: 'Trial' }).click();
  await themes.light();
  await save('heap-collector-light');
}

main(async () => {
  try {
    await editor.start({
      workspace: path.join(__dirname, 'scenes', 'app'),
      settings: { 'breadcrumbs.enabled': false, 'editor.occurrencesHighlight': 'off' },
      viewport: { width: 1280, height: 760 },
      deviceScaleFactor: 1.5,
    });
    await editor.command('View: Toggle Primary Side Bar Visibility');
    await hints();
    await heaps();
  } finally {
    await editor.stop();
  }
});
