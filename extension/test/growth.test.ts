import assert from 'node:assert/strict';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import { eventually } from './browser';
import { Editor } from './editor';
import { needsEditor } from './tools';

describe('what was checked for growth, in VS Code', needsEditor(), () => {
  const editor = new Editor();
  const coverage = (hasText: string) =>
    editor.page.locator('.statusbar-item[id="zvalens.zvalens.coverage"]', { hasText });

  before(async () => {
    await editor.start({ workspace: path.join(__dirname, 'testdata', 'worker') });
    await editor.command('Problems: Focus on Problems View');
    await editor.open('work.php');
  });
  after(() => editor.stop());

  it("counts the jobs in the status bar, and gives the four facts in a property's hover", async () => {
    await coverage('1 job checked').waitFor();
    const hover = await editor.hover(4, 21, /It grows\./);
    assert.match(hover, /The Audit is made once/);
    assert.match(hover, /Audit::clear\(\) can take entries out, but nothing calls it/);
    await editor.page.keyboard.press('Escape');
  });

  it("opens the explanation from a warning's code", async () => {
    await editor.page.locator('.markers-panel a', { hasText: /^growth$/ }).click();
    await editor.page.locator('.tab', { hasText: 'Preview growth.md' }).waitFor();
    await eventually(async () => {
      const counts = editor.page.frames().map((frame) => frame.getByText('Kinds, and their fixes').count());
      assert.ok((await Promise.all(counts)).some(Boolean));
    });
  });

  it('says so when the last job goes', async () => {
    await editor.command('View: Close Editors in Other Groups');
    await editor.open('work.php');
    await editor.goTo(9, 1);
    await editor.command('Delete Line');
    await editor.page.keyboard.type('{');
    await coverage('no job found').waitFor();
  });
});
