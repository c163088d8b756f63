const MIN_SCALE = 0.02;
const MAX_SCALE = 2.5;
/** Below this scale, small print cannot be read. */
const AFAR = 0.42;
/** A press that moves further than this many pixels is a drag, not a click. */
const SLOP = 4;
/** The pixels that the buttons take at the bottom. */
const CONTROLS = 36;

/** Pans and zooms a world within a canvas. x and y are the point of the world that is in the middle. */
export class Viewport {
  x = 0;
  y = 0;
  scale = 1;

  /** @param {HTMLElement} canvas @param {Element} world */
  constructor(canvas, world) {
    this.canvas = canvas;
    this.world = world;
    new ResizeObserver(() => this.apply()).observe(canvas);
    canvas.addEventListener("dragstart", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const { left, top, width, height } = canvas.getBoundingClientRect();
      // A pinch comes as a wheel with the control key, in smaller steps.
      const factor = Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.0015));
      this.zoom(factor, event.clientX - left - width / 2, event.clientY - top - height / 2);
    }, { passive: false });

    let dragged = false;
    /** @type {{event: PointerEvent, x: number, y: number} | undefined} */
    let press;
    canvas.addEventListener("pointerdown", (event) => ([press, dragged] = [{ event, x: this.x, y: this.y }, false]));
    canvas.addEventListener("pointermove", (event) => {
      if (!press || event.buttons !== 1) return;
      const [dx, dy] = [event.clientX - press.event.clientX, event.clientY - press.event.clientY];
      if (!(dragged ||= Math.hypot(dx, dy) > SLOP)) return;
      canvas.setPointerCapture(event.pointerId);
      this.moveTo(press.x - dx / this.scale, press.y - dy / this.scale);
    });
    canvas.addEventListener("click", (event) => {
      if (dragged) {
        event.preventDefault();
        event.stopImmediatePropagation();
      }
      [press, dragged] = [undefined, false];
    });
  }

  apply() {
    const { clientWidth, clientHeight } = this.canvas;
    this.world.setAttribute("transform", `translate(${clientWidth / 2} ${clientHeight / 2}) scale(${this.scale}) translate(${-this.x} ${-this.y})`);
    this.canvas.classList.toggle("afar", this.scale < AFAR);
  }

  /** @param {number} x @param {number} y */
  moveTo(x, y, scale = this.scale) {
    Object.assign(this, { x, y, scale });
    this.apply();
  }

  /** Zooms about a point, given in pixels from the middle. @param {number} factor */
  zoom(factor, dx = 0, dy = 0) {
    const scale = Math.min(Math.max(this.scale * factor, MIN_SCALE), MAX_SCALE);
    const shift = 1 / this.scale - 1 / scale;
    this.moveTo(this.x + dx * shift, this.y + dy * shift, scale);
  }

  /** @param {Rect} rect */
  fit({ x, y, width, height }) {
    const scale = Math.min((this.canvas.clientWidth - 60) / width, (this.canvas.clientHeight - 50 - CONTROLS) / height, 1);
    const allowed = Math.max(scale, MIN_SCALE);
    this.moveTo(x, y + CONTROLS / 2 / allowed, allowed);
  }

  /** Moves only if rect is out of sight or too small to read. @param {Rect} rect */
  reveal({ x, y }) {
    const hidden = Math.abs(x - this.x) * this.scale > this.canvas.clientWidth / 2 || Math.abs(y - this.y) * this.scale > this.canvas.clientHeight / 2;
    if (hidden || this.scale < AFAR) this.moveTo(x, y, Math.max(this.scale, 0.8));
  }
}
