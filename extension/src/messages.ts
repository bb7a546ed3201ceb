export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Notifications turn `[text](command:...)` into a link and have no escape, so the brackets are parted. */
export function withoutLinks(text: string): string {
  return text.replaceAll('](', '] (');
}
