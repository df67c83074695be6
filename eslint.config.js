import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const PAGES = ["**/public/**"];

export default typescript.config(
  { ignores: ["build*/", "**/dist/"] },
  js.configs.recommended,
  { rules: { curly: "error", eqeqeq: "error", "prefer-const": "error" } },
  { files: PAGES, languageOptions: { globals: globals.browser } },
  { files: ["**/*.js"], ignores: PAGES, languageOptions: { globals: globals.node } },
  { files: ["tests/web/**"], languageOptions: { globals: globals.browser } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { project: "tsconfig.json" } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-unused-vars": "off", // tsc says the same
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Users' text must stay text.",
        })),
      ],
    },
  },
);
