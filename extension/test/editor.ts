// Drives real VS Code in Chromium. Everything here waits on a condition, never for a length of time.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { FrameLocator, Locator, Page } from 'playwright-core';
import { eventually, launchChromium, patience, texts } from './browser';
import { startCodeServer } from './codeServer';
import { releasedVsix } from './tools';

/** For one try of an action that is repeated until it works. */
const briefly = { timeout: 5000 };

export interface Setup {
  /** A folder to copy as the workspace. */
  workspace: string;
  settings?: object;
  trusted?: boolean;
  deviceScaleFactor?: number;
}

export class Editor {
  page!: Page;
  folder = '';
  private hasMessages = false;
  private readonly cleanups: (() => void | Promise<void>)[] = [];

  /** Installs the released .vsix in a fresh code-server and opens a copy of the workspace. */
  async start({ workspace, settings = {}, trusted = true, deviceScaleFactor }: Setup): Promise<void> {
    const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'zvalens-editor-')));
    this.cleanups.push(() => fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
    this.folder = path.join(home, path.basename(workspace));
    fs.cpSync(workspace, this.folder, { recursive: true });

    const server = await startCodeServer(home, releasedVsix(path.join(home, 'dist')), settings, trusted);
    this.cleanups.push(() => server.stop());
    const browser = await launchChromium();
    this.cleanups.push(() => browser.close());
    this.page = await browser.newPage({ viewport: { width: 1500, height: 900 }, deviceScaleFactor });
    this.page.setDefaultTimeout(patience);
    await this.page.goto(`http://${server.host}/?folder=${encodeURIComponent(this.folder)}`);
    await this.page.locator('.explorer-folders-view .monaco-list-row').first().waitFor();
  }

  async stop(): Promise<void> {
    for (const cleanup of this.cleanups.reverse()) {
      await cleanup();
    }
  }

  /** The code in the first group that shows any. */
  get code(): Locator {
    return this.page.locator('.editor-group-container .editor-instance .view-lines').first();
  }

  get status(): Locator {
    return this.page.locator('.statusbar-item[id="zvalens.zvalens.engine"]');
  }

  get hoverCard(): Locator {
    return this.page.locator('.editor-instance .monaco-hover:not(.hidden)').filter({ visible: true });
  }

  get heap(): FrameLocator {
    return this.page.frameLocator('iframe.webview.ready[src*="extensionId=zvalens"]').frameLocator('#active-frame');
  }

  /** Opens a file of the workspace in the first editor group. */
  async open(file: string): Promise<void> {
    await this.command('View: Focus First Editor Group');
    await this.pick(file, path.basename(file));
    await this.page.locator(`.editor-instance .monaco-editor.focused[data-uri$="/${file}"]`).waitFor();
  }

  async command(title: string): Promise<void> {
    await this.pick(`>${title}`, title);
  }

  /** Types into the Go to File box, which also takes commands, and chooses the row with this label. */
  async pick(query: string, label: string): Promise<void> {
    await eventually(async () => {
      await this.search(query);
      await this.row(label).click(briefly);
    });
  }

  async search(query: string): Promise<void> {
    await eventually(async () => {
      // A box left open by the last try would keep its old list of commands.
      if (await this.page.locator('.quick-input-widget').isVisible()) {
        await this.page.keyboard.press('Escape');
      }
      await this.page.keyboard.press('F1');
      await this.page.locator('.quick-input-box input').fill(query, briefly);
    });
  }

  /** A row of the open quick pick. */
  row(label: string): Locator {
    return this.page.locator('.quick-input-list .label-name').getByText(label, { exact: true }).first();
  }

  async goTo(line: number, column = 1): Promise<void> {
    await this.search(`:${line}:${column}`);
    await this.page.locator('.quick-input-list', { hasText: new RegExp(`line ${line}\\b`) }).waitFor();
    await this.page.keyboard.press('Enter');
    await this.page.locator('[id="status.editor.selection"]', { hasText: `Ln ${line},` }).waitFor();
  }

  /** Reads the margin. The status bar names no line while the heap panel has the focus, which it may take late. */
  async cursorOn(line: number): Promise<void> {
    await this.page.locator('.editor-instance .active-line-number', { hasText: new RegExp(`^${line}$`) }).waitFor();
  }

  /** Shows the hover at a position until it matches. A hover asked for too early is not refreshed. */
  async hover(line: number, column: number, expected: RegExp): Promise<string> {
    return eventually(async () => {
      await this.goTo(line, column);
      await this.command('Show or Focus Hover');
      const text = await this.hoverCard.filter({ hasText: expected }).innerText(briefly);
      return text.replaceAll('\u00a0', ' ');
    });
  }

  /** Applies the code action with this title, once it is offered. */
  async quickFix(line: number, column: number, title: RegExp): Promise<void> {
    const action = this.page.locator('.action-widget .monaco-list-row', { hasText: title }).first();
    await eventually(async () => {
      await this.goTo(line, column);
      await this.page.keyboard.press('ControlOrMeta+.');
      // The menu ignores the pointer until it has moved.
      await action.hover({ force: true, ...briefly });
      await action.click(briefly);
    });
  }

  /** The lines in sight from the top down, each with its hints. */
  async lines(): Promise<string[]> {
    const lines = await this.code
      .locator('.view-line')
      .evaluateAll((all) => all.map((line) => ({ top: line.getBoundingClientRect().top, text: line.textContent })));
    return lines.sort((a, b) => a.top - b.top).map(({ text }) => text.replace(/[\s\u200a-\u200c]+/g, ' ').trim());
  }

  /** The code and hints that need no scrolling in either direction, as one line. */
  codeInSight(): Promise<string> {
    return this.code.evaluate((lines) => {
      const port = lines.closest('.monaco-scrollable-element')?.getBoundingClientRect() ?? new DOMRect();
      return [...lines.querySelectorAll('.view-line > span > span')]
        .map((piece) => ({ box: piece.getBoundingClientRect(), text: piece.textContent }))
        .filter(({ box }) => box.top >= port.top && box.bottom <= port.bottom && box.right <= port.right)
        .sort((a, b) => a.box.top - b.box.top || a.box.left - b.box.left)
        .map(({ text }) => text)
        .join('')
        .replace(/[\s\u200a-\u200c]+/g, ' ');
    });
  }

  /** The rows of the Problems view, which must be open. */
  problems(): Promise<string[]> {
    return texts(this.page.locator('.markers-panel .monaco-list-row .marker-message-details-container'));
  }

  /**
   * Every message and dialog. A toast is no proof: it goes after some seconds, and VS Code shows none for a message
   * that closely follows three others. So this opens the list.
   */
  async messages(): Promise<string[]> {
    const list = this.page.locator('.notifications-center.visible');
    // A list that is opened empty keeps its later rows for good, and shows them twice.
    this.hasMessages ||= await this.page.locator('[id="status.notifications"] .codicon-bell-dot').isVisible();
    if (this.hasMessages && !(await list.isVisible())) {
      await this.command('Notifications: Show Notifications');
      await list.waitFor(briefly);
    }
    return texts(
      this.page.locator('.notifications-center.visible .notification-list-item-message, .monaco-dialog-box'),
    );
  }

  async clearMessages(): Promise<void> {
    await this.command('Notifications: Clear All Notifications');
    await this.page.locator('.notifications-center.visible').waitFor({ state: 'hidden' });
    this.hasMessages = false;
  }

  /** Waits for a message, and presses its button if one is named. */
  async told(text: RegExp, button?: string): Promise<void> {
    await eventually(async () => {
      assert.match((await this.messages()).join('\n'), text);
      if (button) {
        const message = this.page.locator('.notifications-center .notification-list-item', { hasText: text });
        // The list may show one message twice.
        await message.getByRole('button', { name: button }).first().click(briefly);
        this.hasMessages = false;
      }
    });
    // Not a real click: the list may have closed by itself, or lie under a dialog.
    await this.page.locator('.notifications-center .codicon-notifications-hide').dispatchEvent('click');
  }

  /** Runs a command line under zvalens measure. The editor's PATH has no PHP, so name it in full. */
  async measure(line: string): Promise<void> {
    await this.command('zvalens: Measure a Command');
    await this.page.getByPlaceholder('php artisan').fill(line);
    await this.page.keyboard.press('Enter');
  }

  async chooseEngine(label: string): Promise<void> {
    await this.choose(label, 'Choose the engine', () => this.status.filter({ hasText: 'PHP' }).click());
  }

  async chooseTheme(name: string, kind: string): Promise<void> {
    await this.choose(name, 'Select Color Theme', () => this.command('Preferences: Color Theme'));
    await this.page.locator(`.monaco-workbench.${kind}`).waitFor();
  }

  /** Opens a quick pick, known by its placeholder, and chooses a row. One opened too early lacks rows, so it retries. */
  async choose(label: string, placeholder: string, open: () => Promise<void>): Promise<void> {
    await eventually(async () => {
      await open();
      await this.page.getByPlaceholder(placeholder).fill(label, briefly);
      await this.row(label).click(briefly);
    });
  }
}
