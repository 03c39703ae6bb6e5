import js from "@eslint/js";

// tsc knows the globals, and checks the names.
export default [js.configs.recommended, { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" } }];
