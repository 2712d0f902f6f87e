import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["dist", "build"] },
  js.configs.recommended,
  { files: ["src/**"], languageOptions: { globals: { ...globals.browser, ...globals.worker, BUILT: "readonly" } } },
  { files: ["tools/**"], languageOptions: { globals: globals.node } },
];
