// Lets the benchmark run code inside the extension host, over a socket in the throwaway profile's own folder.
const { createServer } = process.getBuiltinModule('node:http');
const { text } = process.getBuiltinModule('node:stream/consumers');
const vscode = module.require('vscode');

exports.activate = () => {
  createServer(async (request, response) => {
    const { source, argument } = JSON.parse(await text(request));
    const result = await new Function(`return ${source}`)()(vscode, argument).catch((error) => ({
      error: error.stack,
    }));
    response.end(JSON.stringify(result ?? null));
  }).listen(`${process.env.HOME}/companion.sock`);
};
