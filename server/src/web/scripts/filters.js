const TYPING_MS = 200;

/**
 * Puts each change of a filter in the address, from which the server draws the page.
 * @param {() => void} reload
 */
export function bindFilters(reload) {
  let timer = 0;
  document.addEventListener("submit", (event) => {
    if (event.target instanceof Element && event.target.matches(".filters")) event.preventDefault();
  });
  document.addEventListener("input", ({ target }) => {
    const isField = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
    if (!isField || !target.closest(".filters")) return;
    const address = new URL(location.href);
    const value = target.matches("[type=checkbox]:not(:checked)") ? "" : target.value;
    address.searchParams.delete("page");
    if (value) address.searchParams.set(target.name, value);
    else address.searchParams.delete(target.name);
    history.replaceState(null, "", address);
    clearTimeout(timer);
    timer = setTimeout(reload, target.matches("select, [type=checkbox]") ? 0 : TYPING_MS);
  });
}
