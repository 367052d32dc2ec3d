// Figures, drawn by Vega-Lite.

const WIDEST_FIGURE = 820;
const PNG_SCALE = 3;

/** The place of one figure within `parent`, with buttons that save it as it is shown. */
class Canvas {
  name = "figure";
  #drawn = null;

  constructor(parent) {
    this.place = parent.querySelector(".chart");
    addAction(parent, "SVG", "Save this figure as SVG", async () => {
      download(`${this.name}.svg`, await this.#drawn.view.toSVG());
    });
    addAction(parent, "PNG", "Save this figure as PNG", async () => {
      const canvas = await this.#drawn.view.toCanvas(PNG_SCALE);
      canvas.toBlob((png) => download(`${this.name}.png`, png));
    });
  }

  get room() {
    return Math.min(this.place.clientWidth, WIDEST_FIGURE);
  }

  async draw(spec, renderer = "svg") {
    const sized = { ...spec, width: this.room, params: [{ name: "room", value: this.room }] };
    // Drawing aside keeps the page from jumping. `ast` interprets expressions without eval.
    const fresh = element("div");
    const drawn = await vegaEmbed(fresh, sized, { mode: "vega-lite", renderer, actions: false, ast: true });
    this.#drawn?.finalize();
    this.#drawn = drawn;
    this.place.replaceChildren(fresh);
  }

  clear() {
    this.place.replaceChildren();
  }
}

/** A copy without the points and the legend's entries of hidden solvers. */
function withoutHidden(spec, isShown) {
  return JSON.parse(JSON.stringify(spec), (key, part) => {
    if (key === "data" && part.values) part.values = part.values.filter((point) => isShown(point.solver));
    if (key === "legend" && part?.values) part.values = part.values.filter(isShown);
    return part;
  });
}

function figureView(section, { name, spec }, chapter) {
  const canvas = new Canvas(section);
  canvas.name = name;
  return () => canvas.draw(withoutHidden(spec, chapter.isShown));
}
