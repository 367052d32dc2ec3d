// Tables: by DataTables on the screen, and whole on paper. A row is its number in the columns.

const ROWS_ON_A_PAGE = 25;
const LEAST_ROWS_TO_SEARCH = 8;
/** In a longer table, a search passes over the numbers. */
const MOST_ROWS_OF_SEARCHED_NUMBERS = 2000;
const MOST_PRINTED_ROWS = 1000;
/** In characters: what fits across A4 or Letter. */
const PAPER_WIDTH = 112;
const LONGEST_UNBROKEN = 16;
const MISSING = "-";

/** Missing values come last, whichever way a column is sorted. */
function registerOrders() {
  const words = new Intl.Collator("en", { numeric: true }).compare;
  // True and False count as figures, and have no difference.
  const figures = (a, b) => (Number.isNaN(a - b) ? words(a, b) : a - b);
  const missingLast = (a, b) => Number(a === MISSING) - Number(b === MISSING);
  for (const [type, compare] of Object.entries({ figures, words })) {
    DataTable.ext.type.order[`${type}-asc`] = (a, b) => missingLast(a, b) || compare(a, b);
    DataTable.ext.type.order[`${type}-desc`] = (a, b) => missingLast(a, b) || compare(b, a);
  }
}

/** Neighbouring columns under one name, which is empty for the leading ones. */
function groupsOf(columns) {
  const groups = [];
  for (const column of columns) {
    if (groups.at(-1)?.name !== column.group) groups.push({ name: column.group, columns: [] });
    groups.at(-1).columns.push(column);
  }
  return groups;
}

/** A long spec may break after its commas and colons. */
function breakable(text) {
  return text.split(/(?<=[,:])(?=[a-z])/i).flatMap((piece) => [element("wbr"), piece]).slice(1);
}

function cell(column, row) {
  const classes = column.bold.has(row) ? `${column.classes} best` : column.classes;
  return element("td", { className: classes }, ...breakable(column.texts[row]));
}

/** A table with its header and its closing row, and these rows between them. */
function plainTable(sheet, columns, rows) {
  const table = element("table");
  const head = table.createTHead();
  if (columns.some((column) => column.group)) {
    const names = head.insertRow();
    names.dataset.dtOrder = "disable";
    for (const { name, columns: own } of groupsOf(columns)) {
      if (name) names.append(element("th", { colSpan: own.length, className: "group" }, ...breakable(name)));
      else names.append(...own.map((column) => element("th", { className: column.classes })));
    }
  }
  head.insertRow().append(...columns.map((column) => element("th", { className: column.classes }, column.words)));
  const line = (row) => element("tr", {}, ...columns.map((column) => cell(column, row)));
  table.createTBody().append(...rows.map(line));
  if (sheet.hasClosing) table.createTFoot().append(line(sheet.rowCount));
  return table;
}

/** The columns of tables that fit the paper, each with the leading columns and some solvers. */
function paperParts(columns) {
  const width = (some) => some.reduce((sum, column) => sum + column.width + 2, 0);
  const leading = columns.filter((column) => !column.group);
  const parts = [];
  for (const group of groupsOf(columns).filter(({ name }) => name)) {
    const fits = parts.length > 0 && width(parts.at(-1)) + width(group.columns) <= PAPER_WIDTH;
    if (!fits) parts.push([...leading]);
    parts.at(-1).push(...group.columns);
  }
  return parts.length > 0 ? parts : [leading];
}

function csv(columns, rows) {
  // A spreadsheet would run text that starts like a formula.
  const quoted = (text) => `"${text.replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const value = (column, text) => {
    if (text === MISSING) return "";
    return column.numeric ? text : quoted(text);
  };
  const head = columns.map(({ group, words }) => quoted(group ? `${group}: ${words}` : words));
  const body = rows.map((row) => columns.map((column) => value(column, column.texts[row])));
  return [head, ...body].map((line) => `${line.join(",")}\n`).join("");
}

function screenColumn(sheet, column, open) {
  return {
    data: "row",
    type: column.numeric ? "figures" : "words",
    className: column.classes,
    orderSequence: ["asc", "desc"],
    searchable: !column.numeric || sheet.rowCount <= MOST_ROWS_OF_SEARCHED_NUMBERS,
    // DataTables reads as HTML both what it shows and what it searches.
    render: (row, use) => (use === "sort" ? column.texts[row] : DataTable.util.escapeHtml(column.texts[row])),
    createdCell(td, row) {
      td.classList.toggle("best", column.bold.has(row));
      if (!column.numeric) td.replaceChildren(...breakable(column.texts[row]));
      if (!sheet.byInstance || !column.group) return;
      const onclick = () => open(sheet.columns[0].texts[row], column.group);
      td.replaceChildren(element("button", { title: "Open the routes and the trace", onclick }, column.texts[row]));
    },
  };
}

function screenTable(place, sheet, chapter) {
  const isLong = sheet.rowCount > ROWS_ON_A_PAGE;
  const bare = plainTable(sheet, sheet.columns, []);
  place.append(bare);
  const table = new DataTable(bare, {
    data: Array.from({ length: sheet.rowCount }, (_, row) => ({ row })),
    columns: sheet.columns.map((column) => screenColumn(sheet, column, chapter.open)),
    order: [],
    autoWidth: false,
    orderClasses: false,
    paging: isLong,
    pageLength: ROWS_ON_A_PAGE,
    lengthMenu: [ROWS_ON_A_PAGE, 100, 1000],
    layout: {
      topStart: null,
      topEnd: null,
      bottomStart: isLong ? ["info", "pageLength"] : null,
      bottomEnd: isLong ? { paging: { firstLast: false, buttons: 5 } } : null,
    },
    language: {
      info: "Rows _START_ to _END_ of _TOTAL_",
      infoEmpty: "No rows",
      infoFiltered: "(among _MAX_)",
      lengthMenu: "_MENU_ a page",
      zeroRecords: "No row fits the search and the solvers that are shown.",
    },
  });
  table.search.fixed("solvers", (_, { row }) => sheet.about.every((names) => chapter.isShown(names[row])));
  return table;
}

/** A table that is wider than the screen says so. */
function hintAtScrolling(place) {
  const scroller = place.querySelector("table").parentElement;
  scroller.className = "scroller";
  const hint = element("p", { className: "quiet hint", hidden: true }, "Scroll sideways for more columns →");
  scroller.before(hint);
  const observer = new ResizeObserver(() => {
    hint.hidden = scroller.scrollWidth <= scroller.clientWidth + 1;
  });
  observer.observe(scroller);
  observer.observe(scroller.querySelector("table"));
}

function printTable(place, sheet, columns, rows, search) {
  const printed = rows.slice(0, MOST_PRINTED_ROWS);
  const remarks = [];
  if (search) remarks.push(`Only rows that match "${search}".`);
  if (printed.length < rows.length) {
    remarks.push(`The first ${counted(printed.length, "row")} of ${rows.length.toLocaleString("en")}, in the order chosen on the screen.`);
  }
  place.replaceChildren(
    ...remarks.map((remark) => element("p", { className: "quiet" }, remark)),
    ...paperParts(columns).map((part) => plainTable(sheet, part, printed)),
  );
}

function prepareColumns(sheet) {
  const key = sheet.columns.find((column) => !column.numeric);
  for (const column of sheet.columns) {
    column.bold = new Set(column.bold);
    column.classes = column.numeric ? "number" : "text";
    if (column === key) column.classes += " key";
    if (!column.numeric && column.width <= LONGEST_UNBROKEN) column.classes += " short";
  }
  // The closing row stays that of the whole table while a search narrows it.
  if (sheet.hasClosing) sheet.columns[0].texts[sheet.rowCount] += " of all";
}

function tableView(section, sheet, chapter) {
  prepareColumns(sheet);
  const screen = section.querySelector(".on-screen");
  const table = screenTable(screen, sheet, chapter);
  hintAtScrolling(screen);
  const isShown = (column) => !sheet.byInstance || chapter.isShown(column.group);
  const columns = () => sheet.columns.filter(isShown);
  const rows = () => table.rows({ search: "applied" }).indexes().toArray();

  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
  search.oninput = () => table.search(search.value).draw();
  if (sheet.rowCount >= LEAST_ROWS_TO_SEARCH) section.querySelector(".actions").append(search);
  const name = sheet.title.toLowerCase().match(/\w+/g)?.slice(0, 6).join("-") ?? "table";
  addAction(section, "CSV", "Save the rows and solvers that are shown, from every page", () => {
    download(`${name}.csv`, csv(columns(), rows()));
  });
  if (sheet.latex) {
    addAction(section, "LaTeX", "Save the whole table, with every solver", () => download(`${name}.tex`, sheet.latex));
  }
  addEventListener("beforeprint", () => {
    printTable(section.querySelector(".on-paper"), sheet, columns(), rows(), search.value);
  });

  if (sheet.byInstance) {
    screen.after(element("p", { className: "quiet tip" }, "Click a heading to sort, or a solver's figure to open its runs on that instance."));
  }
  return () => {
    sheet.columns.forEach((column, c) => {
      if (table.column(c).visible() !== isShown(column)) table.column(c).visible(isShown(column), false);
    });
    table.draw(false);
  };
}
