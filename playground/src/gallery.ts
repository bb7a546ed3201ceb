export interface Example {
  id: string;
  title: string;
  /** Markdown. */
  lesson: string;
  code: string;
}

export function findExample(id: string | undefined): Example | undefined {
  return GALLERY.find((example) => example.id === id);
}
