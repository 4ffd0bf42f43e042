// A picture that is the mean, plus each basis times its dial.

function build({ shape, greys, models, examples }) {
  const result = picture(shape, "The mixture"), panel = box("dials");
  const model = () => models[codes.selectedIndex];
  const inputs = () => [...panel.querySelectorAll("input")];
  // A dial counts in per cent of its top, since an arrow key in Firefox always moves it by 1.
  const unit = (k) => model().limits[k][1] / 100 || 1;
  const draw = () => {
    const weights = inputs().map((input, k) => input.valueAsNumber * unit(k));
    result.show(mix(weights, model().bases, model().mean[0]), greys);
  };
  const turn = (weight) => {
    inputs().forEach((input, k) => (input.value = weight(k) / unit(k)));
    draw();
  };
  const reset = () => turn((k) => model().codes[example.selectedIndex][k]);
  const layOut = () => {
    panel.replaceChildren(...model().bases.map((basis, k) => {
      const [min, max] = model().limits[k].map((limit) => limit / unit(k));
      const black = basis.some((value) => value < 0) ? -1 : 0;
      const input = make("input", { type: "range", step: "any", min, max, ariaLabel: `Dial ${k + 1}` });
      const tile = picture(shape, `Basis ${k + 1}`).show(basis, [black, 1]);
      return make("label", { oninput: draw }, make("small", {}, k + 1), tile, input);
    }));
    reset();
  };
  const codes = menu("Code", models.map(({ name }) => name), layOut);
  const example = menu("Example", examples, reset);
  layOut();
  return [
    box("row", codes, example, button("Reset", reset), button("All to zero", () => turn(() => 0))),
    box("panels", box("side", result), panel),
  ];
}
