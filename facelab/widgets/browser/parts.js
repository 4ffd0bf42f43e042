// What the widgets are built from. Each one's own file adds `build(spec, host)`.

const BLUE = "#0072b2", ORANGE = "#d55e00", GREY = "#b5b5b5";

function define(tag, build) {
  if (customElements.get(tag)) return;
  customElements.define(tag, class extends HTMLElement {
    connectedCallback() {
      if (this.shadowRoot) return;
      const spec = JSON.parse(this.dataset.spec, (_, item) => (item?.int16 ? unpack(item) : item));
      this.attachShadow({ mode: "open" }).append(make("style", {}, STYLE), ...build(spec, this));
    }
  });
  // Jupyter's shortcuts are off inside a widget, which has keys of its own. Saving is let through.
  const passSaveToJupyter = (event) => {
    if (event.target.localName !== tag) return;
    const isSave = (event.ctrlKey || event.metaKey) && event.key === "s";
    event.target.toggleAttribute("data-lm-suppress-shortcuts", !isSave);
  };
  addEventListener("keydown", passSaveToJupyter, { capture: true });
}

function unpack({ rows, step, int16 }) {
  const bytes = Uint8Array.from(atob(int16), (letter) => letter.charCodeAt(0));
  const values = Float64Array.from(new Int16Array(bytes.buffer), (whole) => whole * step);
  const length = values.length / rows;
  return Array.from({ length: rows }, (_, row) => values.subarray(row * length, (row + 1) * length));
}

/** start + Σ weights[k] * rows[k] */
function mix(weights, rows, start = new Float64Array(rows[0].length)) {
  const sum = Float64Array.from(start);
  weights.forEach((weight, k) => {
    if (weight) for (let i = 0; i < sum.length; i++) sum[i] += weight * rows[k][i];
  });
  return sum;
}

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const box = (className, ...children) => make("div", { className }, ...children);
const button = (text, onclick) => make("button", { type: "button", onclick }, text);
const hint = (text) => make("p", { className: "hint" }, text);
const figure = (canvas, caption) => make("figure", {}, canvas, make("figcaption", {}, caption));

function menu(ariaLabel, names, onchange) {
  const options = names.map((name) => make("option", {}, name));
  return make("select", { ariaLabel, onchange, hidden: names.length < 2 }, ...options);
}

function slider(label, properties) {
  const input = make("input", { type: "range", ariaLabel: label, ...properties });
  const output = make("output", {});
  const say = (text) => (output.value = input.ariaValueText = text);
  return { input, output, say, row: box("slider", make("span", {}, label), input, output) };
}

/** A button that calls `step` over and over, until it is pressed again or `stop` is called. */
function player(host, milliseconds, step) {
  let timer = null;
  const set = (playing) => {
    clearInterval(timer);
    timer = playing ? setInterval(() => (host.isConnected ? step() : set(false)), milliseconds) : null;
    control.textContent = playing ? "Pause" : "Play";
  };
  const control = button("Play", () => set(timer === null));
  return Object.assign(control, { stop: () => set(false), playing: () => timer !== null });
}

function picture([height, width], ariaLabel) {
  const canvas = make("canvas", { width, height, ariaLabel, role: "img" });
  canvas.show = (values, [black, white]) => {
    const image = new ImageData(width, height);
    values.forEach((value, i) => {
      image.data.fill((255 * (value - black)) / (white - black), 4 * i, 4 * i + 3);
      image.data[4 * i + 3] = 255;
    });
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
  };
  return canvas;
}

/** A canvas whose `fresh` clears it, and gives a pen that draws in the units of the data. */
function chart(width, height, ariaLabel) {
  const canvas = make("canvas", { width, height, ariaLabel, role: "img" });
  canvas.fresh = ([left, right], [bottom, top]) => {
    const pen = canvas.getContext("2d");
    const across = width / (right - left), up = height / (bottom - top);
    pen.resetTransform();
    pen.fillStyle = "white";
    pen.fillRect(0, 0, width, height);
    pen.setTransform(across, 0, 0, up, -left * across, -top * up);
    pen.bar = (colour, x, w, from, to) => {
      pen.fillStyle = colour;
      pen.fillRect(x, from, w, to - from);
    };
    return pen;
  };
  return canvas;
}

/** Call `drag(x, y, isFirst)` as a mouse or finger moves, in shares of the canvas's size. */
function hold(canvas, drag) {
  const follow = (event, isFirst) => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    drag((event.clientX - left) / width, (event.clientY - top) / height, isFirst);
  };
  Object.assign(canvas, { className: "held", tabIndex: -1 });
  canvas.onpointerdown = (event) => {
    canvas.focus({ preventScroll: true }); // Otherwise the arrow keys would go to the notebook.
    canvas.setPointerCapture(event.pointerId);
    follow(event, true);
  };
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && follow(event, false);
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
