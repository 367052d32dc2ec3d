// Two solutions of one instance, side by side, and the traces of their runs.

const SIDE_COLOURS = ["#0072B2", "#D55E00"];
const ROUTE_COLOURS = [...SIDE_COLOURS, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933"];
const SHARED_COLOUR = "#9aa3ae";
const MOST_VECTOR_POINTS = 3000;
const REFERENCE = "The instance's .sol file";

/** Each edge once. Its direction only counts on an asymmetric instance. Node 0 is the depot. */
function edgesOf(routes, directed) {
  const edges = new Map();
  routes.forEach((route, number) => {
    const walk = [0, ...route, 0];
    for (let k = 1; k < walk.length; k++) {
      const ends = [walk[k - 1], walk[k]];
      const [from, to] = directed ? ends : ends.sort((a, b) => a - b);
      edges.set(`${from} ${to}`, { from, to, number });
    }
  });
  return edges;
}

function solFile({ routes, cost }) {
  const lines = routes.map((route, k) => `Route #${k + 1}: ${route.join(" ")}\n`);
  return `${lines.join("")}Cost ${cost}\n`;
}

/** An instance's runs, each with its `name`, and then the solution that came with it. */
function solutionsOf(instance, contenders) {
  const solutions = instance.runs.map((run) => {
    const solver = contenders[run.contender];
    return { ...run, solver, name: run.seed === null ? solver : `${solver}, seed ${run.seed}` };
  });
  if (instance.reference.routes?.length) solutions.push({ ...instance.reference, solver: REFERENCE, name: REFERENCE });
  return solutions;
}

/** Runs before the reference, those with routes first, and then by cost. */
function byInterest(a, b) {
  const last = (test) => Number(test(a)) - Number(test(b));
  return last((run) => run.solver === REFERENCE)
    || last((run) => !run.routes?.length)
    || last((run) => run.cost === null)
    || a.cost - b.cost;
}

function costOf({ cost }) {
  return cost === null ? "no solution" : String(Number(cost.toPrecision(10)));
}

function factsOf(run, instance) {
  const facts = [run.cost === null ? "No feasible solution in time" : `Cost ${costOf(run)}`];
  if (run.cost !== null && run.gap != null) facts.push(`gap ${run.gap.toFixed(3)}%`);
  if (run.routes?.length) facts.push(counted(run.routes.length, "route"));
  if (run.seconds != null) facts.push(`${Number(run.seconds.toPrecision(3))} s`);
  if (run.status && run.status !== "ok") facts.push(`status ${run.status}`);
  const sentences = [facts.join(", ")];
  if (run.leftOut) sentences.push("Its routes and trace are left out of this file");
  else if (run.cost !== null && !run.routes?.length) sentences.push("No routes are stored");
  else if (run.cost !== null && !instance.x) sentences.push("The instance has no coordinates to draw");
  if (run.knownFrom > 0) sentences.push(`It does not say what it had before ${run.knownFrom} s`);
  return `${sentences.join(". ")}.`;
}

/** With `others`, the edges that they lack are marked. Without, each route has a colour. */
function mapData({ x, y, directed }, own, others, colour) {
  const width = Math.min(1.5, Math.max(0.4, 25 / Math.sqrt(x.length)));
  const edges = [...own].map(([key, { from, to, number }]) => {
    const line = { x: x[from], y: y[from], x2: x[to], y2: y[to], width };
    // Edges to the depot are faint, since they would hide the rest.
    const atDepot = from === 0 || to === 0;
    const opacity = atDepot ? 0.3 : 1;
    if (!others) return { ...line, opacity, colour: ROUTE_COLOURS[number % ROUTE_COLOURS.length] };
    if (others.has(key)) return { ...line, opacity, colour: SHARED_COLOUR };
    return { ...line, opacity: atDepot ? 0.5 : 1, colour, width: atDepot ? width : 1.7 * width };
  });
  const places = x.map((_, k) => ({ x: x[k], y: y[k], name: `customer ${k}`, shape: "circle", size: 6 * width ** 2 }));
  places.push({ ...places.shift(), name: "depot", shape: "square", size: 90 });
  return { edges, arrows: directed ? edges.map(arrowOn) : [], places };
}

/** In the middle of an edge. Its angle is in degrees, clockwise from north. */
function arrowOn({ x, y, x2, y2, width, colour, opacity }) {
  const angle = (Math.atan2(x2 - x, y2 - y) * 180) / Math.PI;
  return { x: (x + x2) / 2, y: (y + y2) / 2, angle, size: 25 * width, colour, opacity };
}

function tracePoints(run) {
  const points = run.times.map((seconds, k) => ({ run: run.name, seconds, gap: run.gaps[k] }));
  return run.seconds > run.times.at(-1) ? [...points, { ...points.at(-1), seconds: run.seconds }] : points;
}

class Explorer {
  constructor(section, data, chapter) {
    this.section = section;
    this.data = data;
    this.chapter = chapter;
    this.instances = new Map(data.instances);
    this.menu = section.querySelector(".instance");
    this.menu.append(...[...this.instances.keys()].map((name) => new Option(name, name)));
    this.menu.onchange = () => chapter.later(() => this.load(this.menu.value));
    this.marking = section.querySelector(".marking");
    this.marking.onchange = () => chapter.later(() => this.draw());
    this.trace = new Canvas(section.querySelector(".trace"));
    this.sides = [...section.querySelectorAll(".side")].map((place) => this.side(place));
    this.name = this.menu.value;
  }

  side(place) {
    const side = { place, menu: place.querySelector("select"), canvas: new Canvas(place), run: null };
    side.menu.onchange = () => {
      side.run = this.solutions[side.menu.value];
      this.chapter.later(() => this.draw());
    };
    addAction(place, ".sol", "Save these routes", () => download(`${this.name}.sol`, solFile(side.run)));
    return side;
  }

  /** From a cell of the table of instances, where a star marks a training instance. */
  async open(name, solver) {
    await this.load(this.instances.has(name) ? name : name.replace(/ \*$/, ""), solver);
    this.section.scrollIntoView();
  }

  /** Shows the best run of `solver` beside another's. Each side keeps its solver where it can. */
  async load(name, solver) {
    const isHeld = this.instances.has(name);
    const missing = this.section.querySelector(".missing");
    missing.hidden = isHeld;
    missing.textContent = `The runs on ${name || "these instances"} are left out of this file. "routelab report --instances" with an instance's name shows them.`;
    this.section.querySelector(".opened").hidden = !isHeld;
    this.menu.value = name;
    const isNew = name !== this.name || !this.solutions;
    this.name = name;
    if (!isHeld) return;
    if (isNew) {
      this.instance = JSON.parse(this.instances.get(name));
      this.solutions = solutionsOf(this.instance, this.data.contenders);
    }
    const shown = this.solutions.filter((run) => this.chapter.isShown(run.solver));
    const ranked = [...shown].sort(byInterest);
    const [left, right] = this.sides;
    const bestOf = (wanted, runs) => runs.find((run) => run.solver === wanted) ?? runs[0];
    if (solver || !shown.includes(left.run)) left.run = bestOf(solver ?? left.run?.solver, ranked);
    if (right.run === left.run || solver || !shown.includes(right.run)) {
      const rivals = ranked.filter((run) => run.solver !== left.run.solver);
      right.run = bestOf(right.run?.solver, rivals) ?? ranked.find((run) => run !== left.run);
    }
    for (const side of this.sides) {
      const option = (run) => new Option(`${run.name}: ${costOf(run)}`, this.solutions.indexOf(run), false, run === side.run);
      side.menu.replaceChildren(...shown.map(option));
    }
    await this.draw();
  }

  async draw() {
    const edges = this.sides.map(({ run }) => (run?.routes?.length ? edgesOf(run.routes, this.instance.directed) : null));
    const isPair = edges.every(Boolean);
    const isMarked = isPair && this.marking.checked;
    let difference = "";
    if (isPair) {
      const shared = [...edges[0].keys()].filter((key) => edges[1].has(key)).length;
      difference = `The two solutions share ${counted(shared, "edge")}${isMarked ? ", in grey" : ""}. `
        + `Only the first has ${edges[0].size - shared}, and only the second ${edges[1].size - shared}.`;
      if (this.instance.directed) difference += " Distances are asymmetric, so an edge driven the other way differs.";
    }
    this.section.querySelector(".difference").textContent = difference;
    for (const [k, side] of this.sides.entries()) {
      side.place.hidden = !side.run;
      if (side.run) await this.drawSide(side, edges[k], isMarked ? edges[1 - k] : null, SIDE_COLOURS[k]);
    }
    await this.drawTraces();
  }

  async drawSide({ place, canvas, run }, own, others, colour) {
    const isDrawn = Boolean(own && this.instance.x);
    place.querySelector(".facts").textContent = factsOf(run, this.instance);
    place.querySelector(".actions").hidden = !isDrawn;
    place.querySelector("details").hidden = !own;
    place.querySelector("pre").textContent = own ? solFile(run) : "";
    if (!isDrawn) return canvas.clear();
    canvas.name = `${this.name} ${run.name}`;
    const spec = { ...this.data.map, height: canvas.room, datasets: mapData(this.instance, own, others, colour) };
    await canvas.draw(spec, this.instance.x.length > MOST_VECTOR_POINTS ? "canvas" : "svg");
  }

  async drawTraces() {
    const traced = this.sides.filter(({ run }) => run?.times?.length);
    this.section.querySelector(".trace").hidden = traced.length === 0;
    if (traced.length === 0) return;
    const spec = structuredClone(this.data.trace);
    spec.data.values = traced.flatMap(({ run }) => tracePoints(run));
    spec.layer[0].encoding.color.scale = {
      domain: traced.map(({ run }) => run.name),
      range: traced.map((side) => SIDE_COLOURS[this.sides.indexOf(side)]),
    };
    this.trace.name = `${this.name} traces`;
    await this.trace.draw(spec);
  }
}

function runsView(section, data, chapter) {
  const explorer = new Explorer(section, data, chapter);
  chapter.explorer = explorer;
  return () => explorer.load(explorer.name);
}
