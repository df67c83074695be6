export const COLORS = [
  "#5fb3f9",
  "#f2b84b",
  "#62d29a",
  "#f7768e",
  "#b69cf6",
  "#4fd6d6",
  "#f79a5e",
  "#c3e06a",
  "#ee9ad8",
  "#a3b4e8",
];

export const PLAIN = "#8791a8";
export const FADED = "#2c3446";
export const GRID = "#8791a81f";
export const BRIGHT = "#ffffff";
