/** @type {Record<string, [number, number] | undefined>} */
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function sections() {
  return [...document.querySelectorAll("a")].filter((link) => link.dataset.key);
}

export function markSection() {
  const root = document.documentElement.dataset.root ?? "";
  const isHere = (/** @type {string} */ path) => `${location.pathname}/`.startsWith(`${path}/`);
  const current = sections().find(
    ({ pathname, dataset }) => isHere(pathname) || (dataset.also && isHere(root + dataset.also)),
  );
  current?.setAttribute("aria-current", "page");
}

export function bindKeys() {
  let previous = "";
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (
      modified ||
      !(target instanceof Element) ||
      target.closest("input, textarea, select, dialog")
    )
      return;
    const [cell, move] = [target.closest(".grid td"), MOVES[key]];
    if (previous === "g") {
      sections()
        .find((link) => link.dataset.key === key)
        ?.click();
    } else if (key === "/") {
      event.preventDefault();
      /** @type {HTMLElement | null} */ (document.querySelector("[type=search]"))?.focus();
    } else if (move && cell instanceof HTMLTableCellElement) {
      event.preventDefault();
      neighbour(cell, move)?.focus();
    }
    previous = key;
  });
}

/**
 * The next link in that direction, past any empty cells.
 * @param {HTMLTableCellElement} cell
 * @param {[number, number]} move
 */
function neighbour(cell, [down, right]) {
  const rows = cell.closest("table")?.rows;
  const [row, column] = [cell.closest("tr")?.rowIndex ?? 0, cell.cellIndex];
  for (let steps = 1; ; steps++) {
    const next = rows?.[row + steps * down]?.cells[column + steps * right];
    const link = next?.querySelector("a");
    if (link || !next) return link;
  }
}
