// Hovers and quick fixes are a detour from typing. This leads the keyboard back.

const detours = '.cm-tooltip, #findings';

export function guardFocus(resume: () => void): void {
  addEventListener('keydown', ({ key, target, ctrlKey, metaKey, altKey }) => {
    // The key itself then goes to the editor. A space presses the button.
    const types = /^(\S|Backspace|Delete)$/u.test(key) && !ctrlKey && !metaKey && !altKey;
    if ((key === 'Escape' || types) && target instanceof Element && target.closest(detours)) {
      resume();
    }
  });

  // A browser drops the focus, without an event, when its element is removed or hidden.
  let focused: Element | undefined;
  let isTouched = false;
  addEventListener('focusin', ({ target }) => (focused = target instanceof Element ? target : undefined));
  addEventListener('pointerdown', ({ pointerType }) => ([focused, isTouched] = [undefined, pointerType === 'touch']));
  new MutationObserver(() => {
    // After a touch, the focus would bring up a keyboard that nobody asked for.
    if (
      focused &&
      !focused.checkVisibility() &&
      !isTouched &&
      [document.body, focused].includes(document.activeElement ?? focused)
    ) {
      focused = undefined;
      resume();
    }
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ['hidden', 'open'] });
}
