import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import { eventually, texts } from './browser';
import { Editor } from './editor';
import { needsEditor } from './tools';

describe('the whole project in VS Code', needsEditor(), () => {
  const editor = new Editor();
  const lineMatches = (line: number, expected: RegExp) =>
    eventually(async () => assert.match((await editor.lines())[line - 1] ?? '', expected));
  const filesWithProblems = (expected: string[]) =>
    eventually(async () => assert.deepEqual(await texts(editor.page.locator('.markers-panel .label-name')), expected));
  const configure = (settings: object) => {
    fs.mkdirSync(path.join(editor.folder, '.vscode'), { recursive: true });
    fs.writeFileSync(path.join(editor.folder, '.vscode', 'settings.json'), JSON.stringify(settings));
  };

  before(async () => {
    await editor.start({ workspace: path.join(__dirname, 'testdata', 'whole') });
    await editor.command('Problems: Focus on Problems View');
  });
  after(() => editor.stop());

  it('lists problems with no file open, follows a rename, and can keep to open files', async () => {
    await filesWithProblems(['closed.php']);
    await editor.open('src/closed.php');
    fs.renameSync(path.join(editor.folder, 'src', 'closed.php'), path.join(editor.folder, 'src', 'moved.php'));
    await filesWithProblems(['moved.php']);
    configure({ 'zvalens.findings.openFilesOnly': true });
    await filesWithProblems([]);
  });

  it('shows words, and bare counts only when asked', async () => {
    await editor.open('src/Mailer.php');
    await lineMatches(11, /holds \$this/);
    await lineMatches(12, /\{$/);
    configure({ 'zvalens.hints.bareCounts': true, 'zvalens.hints.captures': false });
    await lineMatches(12, /\$error rc n\+1$/);
    await lineMatches(11, /;$/);
  });

  it('says who the n can be, and who fills a property', async () => {
    await editor.open('src/Mailer.php');
    assert.match(await editor.hover(9, 26, /May also be held by/), /\$welcome in notify\(\)/);
    assert.match(await editor.hover(5, 21, /Filled by/), /No code is seen to take an element out[^]*Mailer::send\(\)/);
  });
});
