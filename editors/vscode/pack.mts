// Packs the extension with a built server inside: npm run package -- [PATH_TO_BYLINE] [VSCE_TARGET]
import { chmod, copyFile, mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const built = join("../../target/release", process.platform === "win32" ? "byline.exe" : "byline");
const [server = built, target = `${process.platform}-${process.arch}`] = process.argv.slice(2);

await rm("bin", { recursive: true, force: true });
await mkdir("bin");
const bundled = target.startsWith("win32") ? "bin/byline.exe" : "bin/byline";
await copyFile(server, bundled);
await chmod(bundled, 0o755);
await copyFile("../../LICENSE", "LICENSE");
await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});
await createVSIX({ target, packagePath: `byline-${target}.vsix`, dependencies: false, allowMissingRepository: true });
