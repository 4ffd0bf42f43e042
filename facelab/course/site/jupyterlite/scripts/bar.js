// The bar above an open file, which says whether the work is saved.

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export class Bar {
  #buttons = make("span", { className: "facelab-buttons" });
  #workHere = make("button", { className: "jp-mod-styled jp-mod-accept", hidden: true }, "Work here");
  #state = make("strong", { className: "facelab-state" });
  #advice = make("span", {});
  #note = make("p", { role: "status" });
  #alarm = make("p", { role: "alert" });

  constructor(panel) {
    const firstLine = make("div", {}, this.#workHere, this.#buttons, this.#state, this.#advice);
    const bar = make("div", { className: "facelab-bar" }, firstLine, this.#note, this.#alarm);

    // Jupyter lays out only its own widgets, and this is the one way to reach their class.
    const Widget = Object.getPrototypeOf(panel.contentHeader.constructor);
    const holder = new Widget();
    holder.node.append(bar);
    panel.contentHeader.addWidget(holder);
    const fit = () => {
      holder.node.style.minHeight = `${bar.offsetHeight}px`;
      panel.contentHeader.fit();
    };
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(bar);
  }

  /** `state` is a word or two, `advice` follows it, and `alarm` is shown in red below. */
  show(state, { advice = "", alarm = "" } = {}) {
    this.#state.textContent = state;
    this.#advice.textContent = advice;
    if (this.#alarm.textContent !== alarm) this.#alarm.textContent = alarm; // It is read aloud.
  }

  /** A paused page is out of date, so it offers nothing but to bring the work back. */
  offerWorkHere(action) {
    this.#buttons.hidden = true;
    this.#workHere.hidden = false;
    this.#workHere.onclick = () => {
      this.#workHere.hidden = true;
      return this.attempt(action);
    };
  }

  offerButtons() {
    this.#buttons.hidden = false;
  }

  /** News that stays until there is other news. */
  note(text) {
    this.#note.textContent = text;
    this.#note.className = "";
  }

  /** Run something that the student asked for, and say so here if it fails. */
  async attempt(action) {
    try {
      await action();
    } catch (error) {
      this.note(`That did not work. ${error.message}`);
      this.#note.className = "facelab-refusal";
    }
  }

  addButton(text, action) {
    const button = make("button", { className: "jp-mod-styled jp-mod-accept" }, text);
    button.onclick = () => this.attempt(action);
    this.#buttons.append(button);
    return button;
  }

  /** A button that asks for files, and passes them to `action`. */
  addFileButton(text, action) {
    const chooser = make("input", { type: "file", multiple: true, hidden: true });
    chooser.onchange = async () => {
      await this.attempt(() => action([...chooser.files]));
      chooser.value = ""; // Otherwise choosing the same file again would do nothing.
    };
    this.#buttons.append(chooser);
    return this.addButton(text, () => chooser.click());
  }
}
