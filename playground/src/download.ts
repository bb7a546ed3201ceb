/**
 * Fetches and compiles the analysis, reporting the share that has arrived. The file is gzip under a neutral name,
 * so that it is small from a server that compresses nothing, and no server takes it for its own encoding.
 */
export async function downloadAnalysis(progress: (share: number) => void): Promise<WebAssembly.Module> {
  const response = await fetch(ASSETS.analysis);
  if (!response.ok || !response.body) {
    throw new Error(`the server answered ${response.status} for ${ASSETS.analysis}`);
  }
  let arrived = 0;
  const counter = new TransformStream<Uint8Array<ArrayBuffer>, BufferSource>({
    transform(chunk, controller) {
      arrived += chunk.length;
      progress(arrived / ASSETS.analysisBytes);
      controller.enqueue(chunk);
    },
  });
  const wasm = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream('gzip'));
  return WebAssembly.compileStreaming(new Response(wasm, { headers: { 'Content-Type': 'application/wasm' } }));
}
