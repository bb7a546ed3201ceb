// Drives the playground in Chromium.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { deflateSync } from 'node:zlib';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { launchChromium, patience, texts } from '../../extension/test/browser';
import { buildPlayground } from '../../scripts/playgroundBuild';
import { serveFolder, type Site } from '../../scripts/playgroundServer';

/** A fresh build, served from a folder below the site's root, and a browser to visit it with. */
export class Playground {
  readonly scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'zvalens-playground-'));
  files: string[] = [];
  url = '';
  private site: Site | undefined;
  browser!: Browser;

  async start(): Promise<void> {
    this.browser = await launchChromium();
    this.files = await buildPlayground(path.join(this.scratch, 'some', 'folder'));
    this.site = await serveFolder(this.scratch, 0);
    this.url = `${this.site.url}some/folder/`;
  }

  linkTo(code: string): string {
    return `${this.url}#code=${deflateSync(code).toString('base64url')}`;
  }

  async stop(): Promise<void> {
    await this.site?.stop();
    await this.browser.close();
    fs.rmSync(this.scratch, { recursive: true });
  }

  /** A page of a new visitor, who has stored nothing. It is still blank. */
  async visitor(options: BrowserContextOptions = {}): Promise<Visit> {
    const context = await this.browser.newContext({ viewport: { width: 1400, height: 850 }, ...options });
    context.setDefaultTimeout(patience);
    return new Visit(await context.newPage());
  }
}

export class Visit {
  constructor(readonly page: Page) {}

  get notices(): Locator {
    return this.page.locator('#notices');
  }

  async open(url: string): Promise<void> {
    await this.page.goto(url);
    await this.settled();
  }

  async reload(): Promise<void> {
    await this.page.reload();
    await this.settled();
  }

  /** Waits until the hints, findings and output are those of the code as it is. */
  settled(): Promise<void> {
    return this.page.locator('#panes[aria-busy="false"]').waitFor();
  }

  async choose(title: string): Promise<void> {
    await this.page.getByLabel('Examples and drafts').selectOption({ label: title });
    await this.page.locator('#lesson-title').getByText(title).waitFor();
    await this.settled();
  }

  press(name: string | RegExp): Promise<void> {
    return this.page.getByRole('button', { name }).first().click();
  }

  async selectAll(): Promise<void> {
    await this.page.getByLabel('PHP code').focus();
    await this.page.keyboard.press('ControlOrMeta+a');
  }

  async paste(code: string): Promise<void> {
    await this.selectAll();
    await this.page.getByLabel('PHP code').evaluate((editor, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', text);
      editor.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
    }, code);
    await this.settled();
  }

  /** The lines in sight, each as its code and its hints. */
  lines(): Promise<{ code: string; hints: string[] }[]> {
    return this.page.locator('.cm-line').evaluateAll((lines) =>
      lines.map((line) => {
        const bare = line.cloneNode(true) as HTMLElement;
        const hints = [...bare.querySelectorAll('.hint')];
        hints.forEach((hint) => hint.remove());
        return { code: bare.textContent, hints: hints.map((hint) => hint.textContent) };
      }),
    );
  }

  async code(): Promise<string> {
    return (await this.lines()).map(({ code }) => code).join('\n');
  }

  hints(): Promise<string[]> {
    return texts(this.page.locator('.hint'));
  }

  /** Each as "warning cycle line 3 Its message." */
  findings(): Promise<string[]> {
    return texts(this.page.locator('.finding > p:first-child'));
  }
}
