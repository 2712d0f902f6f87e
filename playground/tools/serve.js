// Serves `dist` to this computer alone, on the port in PORT or else 8000.

import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

const folder = fileURLToPath(new URL("../dist", import.meta.url));
if (!existsSync(folder)) {
  console.error("There is no site yet. Make it with: npm run build");
  process.exit(1);
}
const server = createServer(sirv(folder, { dev: true, etag: true }));
server.on("error", (error) => {
  console.error(`${error.message}. Choose another port, as in: PORT=8001 npm start`);
  process.exit(1);
});
server.listen(Number(process.env.PORT ?? 8000), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`The playground is at http://localhost:${port}/`);
});
