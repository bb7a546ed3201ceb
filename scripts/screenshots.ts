// npm run screenshots [-- SCENE...]: retakes docs/images/ in real VS Code, from the files in scripts/scenes/.
import path from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import which from 'which';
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

/** Drags the divider before the second editor group, or above the bottom panel. */
async function drag(part: string, side: 'x' | 'y', to: number): Promise<void> {
  const box = await editor.page.locator(part).last().boundingBox();
  if (!box) {
    throw new Error(`${part} is not in sight`);
  }
  const from = { x: box.x + 200, y: box.y + 200, [side]: box[side] };
  const end = { ...from, [side]: to };
  await editor.page.mouse.move(from.x, from.y);
  await editor.page.mouse.down();
  await editor.page.mouse.move(end.x, end.y, { steps: 5 });
  await editor.page.mouse.up();
}

async function hints(): Promise<void> {
  await editor.page.setViewportSize({ width: 1320, height: 1040 });
  await editor.open('Client.php');
  await editor.code.getByText('cycle').waitFor();
  await themes.dark();
  await editor.command('Problems: Focus on Problems View');
  await drag('.part.panel', 'y', 865);
  await editor.open('Client.php');
  await editor.hover(28, 25, /IS_ARRAY/);
  await save('hints');
  await editor.command('View: Hide Panel');
}

async function heaps(): Promise<void> {
  await editor.page.setViewportSize({ width: 1740, height: 820 });
  await showHeap('Client.php', 15, 9);
  await drag('.editor-group-container', 'x', 1280);
  await saveInBothThemes('heap-class');

  await editor.page.setViewportSize({ width: 1200, height: 700 });
  await editor.command('View: Close All Editors');
  await showHeap('ring.php', 6, 12);
  await drag('.editor-group-container', 'x', 520);
  await saveInBothThemes('heap-textbook');

  await editor.page.setViewportSize({ width: 1300, height: 800 });
  await showHeap('collector.php', 5, 11);
  await drag('.editor-group-container', 'x', 420);
  await editor.heap.getByLabel('Compare versions').check();
  await editor.heap.locator('h2', { hasText: 'PHP 5.2' }).waitFor();
  await editor.heap.getByRole('button', { name: 'Trial' }).click();
  await themes.light();
  await editor.page.mouse.move(200, 400);
  await save('heap-collector-light');
}

async function measure(): Promise<void> {
  await editor.page.setViewportSize({ width: 1740, height: 860 });
  await editor.command('View: Close All Editors');
  await editor.measure(`${which.sync('php')} worker.php`);
  await editor.told(/What grows/, 'Show What Grows');
  await editor.heap.getByLabel('Compare versions').uncheck();
  await editor.heap.locator('.plot').waitFor();
  await editor.command('Problems: Focus on Problems View');
  await drag('.part.panel', 'y', 700);
  await drag('.editor-group-container', 'x', 1200);
  await saveInBothThemes('measure');
}

const scenes = { hints, heaps, measure };

main(async () => {
  try {
    await editor.start({
      workspace: path.join(__dirname, 'scenes', 'app'),
      settings: {
        'breadcrumbs.enabled': false,
        'zvalens.findings.openFilesOnly': true,
        'editor.occurrencesHighlight': 'off',
        'editor.hover.above': false,
        'editor.lightbulb.enabled': 'off',
        'editor.scrollBeyondLastLine': false,
        'workbench.activityBar.location': 'hidden',
      },
      deviceScaleFactor: 1.5,
    });
    await editor.command('View: Toggle Primary Side Bar Visibility');
    const chosen = process.argv.slice(2);
    for (const [name, take] of Object.entries(scenes)) {
      if (chosen.length === 0 || chosen.includes(name)) {
        await take();
      }
    }
  } finally {
    await editor.stop();
  }
});
