// The two kinds of file that can be typed in. Each has:
//
//   text()            all that the student can type, to tell typing from a new output
//   typed()           the same for a draft, with whatever else is needed to restore it
//   restore(typed)    puts a draft on the page
//   forStore()        the whole file, as the store takes it
//   forDownload()     the whole file, as text

const PYTHON_KERNEL = { name: "python3", display_name: "Python 3", language: "python" };

class NotebookDocument {
  constructor(model) {
    this.model = model;
  }

  text() {
    const cells = this.model.sharedModel.cells;
    return JSON.stringify(cells.map((cell) => [cell.cell_type, cell.getSource()]));
  }

  typed() {
    return this.model.sharedModel.cells.map((cell) => ({
      id: cell.getId(),
      cell_type: cell.cell_type,
      source: cell.getSource(),
      metadata: cell.getMetadata(),
      attachments: cell.getAttachments?.(),
    }));
  }

  /** A code cell that has not changed since the last save keeps its outputs. */
  restore(typed) {
    const notebook = this.model.toJSON();
    const savedCode = notebook.cells.filter((cell) => cell.cell_type === "code");
    notebook.cells = typed.map((cell) => {
      if (cell.cell_type !== "code") return cell;
      const index = savedCode.findIndex((saved) => saved.source === cell.source);
      if (index === -1) return { ...cell, outputs: [], execution_count: null };
      const [{ outputs, execution_count }] = savedCode.splice(index, 1);
      return { ...cell, outputs, execution_count };
    });
    this.model.fromJSON(notebook);
  }

  forStore() {
    return { type: "notebook", format: "json", content: this.model.toJSON() };
  }

  forDownload() {
    const notebook = this.model.toJSON();
    notebook.metadata.kernelspec = PYTHON_KERNEL; // Other Jupyters do not have the browser's.
    return JSON.stringify(notebook, null, 1);
  }
}

class TextDocument {
  constructor(model) {
    this.model = model;
  }

  text() {
    return this.model.toString();
  }

  typed() {
    return this.text();
  }

  restore(typed) {
    this.model.fromString(typed);
  }

  forStore() {
    return { type: "file", format: "text", content: this.text() };
  }

  forDownload() {
    return this.text();
  }
}

/** Gives null for a file that can only be looked at, such as a picture. */
export function documentOf(context) {
  if (context.factoryName === "notebook") return new NotebookDocument(context.model);
  if (context.contentsModel.format === "text") return new TextDocument(context.model);
  return null;
}
