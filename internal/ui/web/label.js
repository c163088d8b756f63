// SVG neither wraps nor clips text, so it is measured here.

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** The length of the longest start of text that fits. @param {string} text @param {number} width @param {number} size */
function fitting(text, width, size) {
  ruler.font = `600 ${size}px system-ui, sans-serif`;
  let [low, high] = [0, Math.min(text.length, 200)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (ruler.measureText(text.slice(0, middle)).width <= width) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** @param {string} text @param {number} width @param {number} size */
export function clip(text, width, size) {
  return fitting(text, width, size) === text.length ? text : `${text.slice(0, fitting(text, width - size, size))}…`;
}

/** One line, or two broken between words if they can be. @param {string} text @param {number} width @param {number} size */
export function wrap(text, width, size) {
  const end = fitting(text, width, size);
  if (end === text.length) return [text];
  const at = text.slice(0, end + 1).search(/[ _][^ _]*$|[A-Z][a-z]+$|[A-Z]+$/);
  const cut = at > end / 3 ? at : end;
  return [text.slice(0, cut), clip(text.slice(cut).trim(), width, size)];
}
