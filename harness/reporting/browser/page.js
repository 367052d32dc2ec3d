// Starts the libraries, makes each section's view, and updates them all when a solver is switched.
// A view is a function that draws its section anew. The body is aria-busy while any is drawing.

const VIEWS = { table: tableView, figure: figureView, runs: runsView };
let DataTable;
let queue = Promise.resolve();
let waiting = 0;

/** Runs one job at a time, so that an earlier drawing never replaces a later one. */
function later(job) {
  waiting += 1;
  document.body.ariaBusy = "true";
  queue = queue.then(job).catch(reportError).then(() => {
    waiting -= 1;
    document.body.ariaBusy = String(waiting > 0);
  });
}

async function unpack(script) {
  const text = atob(script.textContent);
  const bytes = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function loadLibraries() {
  const libraries = await unpack(document.getElementById("libraries"));
  const load = (code) => import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
  const [tables] = await Promise.all([load(libraries.tables), load(libraries.vega)]);
  DataTable = tables.jQuery.fn.dataTable;
  registerOrders();
  document.head.prepend(element("style", {}, libraries.style));
}

function startChapter(article) {
  const switches = [...article.querySelectorAll(".switches input")];
  const views = [];
  let hidden = new Set();
  const chapter = {
    later,
    isShown: (name) => !hidden.has(name),
    open: (instance, solver) => later(() => chapter.explorer.open(instance, solver)),
  };
  const update = (kinds) => views.filter(({ kind }) => kinds.includes(kind)).forEach(({ view }) => later(view));

  for (const section of article.querySelectorAll("section")) {
    later(async () => {
      const { kind } = section.dataset;
      const view = VIEWS[kind](section, await unpack(section.querySelector("script")), chapter);
      views.push({ kind, view });
      await view();
    });
  }

  // Links must not scroll their target under the bar of switches.
  const bar = article.querySelector(".switches");
  if (bar) new ResizeObserver(() => article.style.setProperty("--switches", `${bar.offsetHeight}px`)).observe(bar);

  bar?.addEventListener("change", () => {
    const off = switches.filter((box) => !box.checked);
    hidden = new Set(off.flatMap((box) => JSON.parse(box.dataset.names)));
    // With no solver there would be nothing to draw.
    for (const box of switches) box.disabled = box.checked && off.length === switches.length - 1;
    const warning = article.querySelector(".hiding");
    warning.hidden = off.length === 0;
    warning.querySelector("span").textContent = off.map((box) => box.value).join("; ");
    article.classList.toggle("partial", off.length > 0);
    later(() => update(Object.keys(VIEWS)));
  });

  let width = article.clientWidth;
  let timer;
  addEventListener("resize", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (article.clientWidth !== width) update(["figure", "runs"]);
      width = article.clientWidth;
    }, 150);
  });
}

later(loadLibraries);
document.querySelectorAll("article").forEach(startChapter);
