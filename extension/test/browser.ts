// What the tests of VS Code and of the playground share.
import { setTimeout as pause } from 'node:timers/promises';
import { chromium, type Browser, type Locator } from 'playwright-core';
import which from 'which';

/** Long enough for a machine that is busy with other work. */
export const patience = 60_000;

/** Repeats an action with its assertions until they hold, and returns its result. */
export async function eventually<T>(attempt: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + patience;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
      await pause(100);
    }
  }
}

/** The text of each match, with the editor's no-break spaces as plain ones. */
export async function texts(locator: Locator): Promise<string[]> {
  return (await locator.allTextContents()).map((text) => text.replace(/\s+/g, ' ').trim());
}

/** A browser that can reach only loopback. */
export function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: which.sync('chromium'),
    args: ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}

/** The lines written on each node of a heap, such as "Owner | refcount 1 | garbage", sorted. */
export async function captions(nodes: Locator): Promise<string[]> {
  const all = await nodes.evaluateAll((elements) =>
    elements.map((node) => [...node.querySelectorAll('text[class]')].map((line) => line.textContent).join(' | ')),
  );
  return all.sort();
}

/** The height on the screen of the smallest letters in some drawings, in pixels. */
export function smallestText(drawings: Locator): Promise<number> {
  return drawings
    .locator('text')
    .evaluateAll((all: SVGTextElement[]) =>
      Math.min(...all.map((text) => parseFloat(getComputedStyle(text).fontSize) * (text.getScreenCTM()?.a ?? 0))),
    );
}
