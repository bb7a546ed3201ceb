import * as esbuild from 'esbuild';

export interface Site {
  url: string;
  stop(): Promise<void>;
}

/** Serves a folder on loopback. Without a port it takes the first free one from 8000 up; 0 takes any. */
export async function serveFolder(folder: string, port?: number): Promise<Site> {
  const host = '127.0.0.1';
  const context = await esbuild.context({});
  try {
    const served = await context.serve({ servedir: folder, host, port });
    return { url: `http://${host}:${served.port}/`, stop: () => context.dispose() };
  } catch (error) {
    await context.dispose();
    throw error;
  }
}
