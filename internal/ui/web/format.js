const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} n */
export const count = (n) => (n < 100_000 ? whole.format(n) : short.format(n));

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  const scaled = n / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

/** @param {Volume} v */
export const volume = (v) => `${count(v.flowFiles)} (${bytes(v.bytes)})`;

/** @param {number} perSecond */
export function rate(perSecond) {
  if (perSecond > 0 && perSecond < 1) return `${Math.max(Math.round(perSecond * 60), 1)}/min`;
  return `${short.format(Number(perSecond.toFixed(1)))}/s`;
}

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`);

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  const seconds = Math.max(nanoseconds, 0) / 1e9;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

/** The time of day, with the date unless that is today. @param {string} time */
export function clock(time) {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

/** @param {string | undefined} type */
export const shortType = (type) => type?.split(".").pop() ?? "";
