import { morph } from "./morph.js";
import { showAges } from "./times.js";

// The server sends a beat every ten seconds.
const SILENCE_MS = 25_000;
const RETRY_MS = 2_000;

/**
 * Keeps the page's main part current. Returns a function that starts over, for a new address.
 * @param {() => void} afterUpdate
 */
export function follow(afterUpdate) {
  const banner = /** @type {HTMLElement} */ (document.getElementById("disconnected"));
  const main = /** @type {HTMLElement} */ (document.getElementById("main"));
  /** @type {EventSource | undefined} */
  let source;
  let timer = 0;
  let latest = "";

  function stop() {
    source?.close();
    clearTimeout(timer);
  }

  function lost() {
    stop();
    banner.hidden = false;
    timer = setTimeout(connect, RETRY_MS);
  }

  function heard() {
    banner.hidden = true;
    clearTimeout(timer);
    timer = setTimeout(lost, SILENCE_MS);
  }

  /** @param {MessageEvent<string>} event */
  function update(event) {
    latest = JSON.parse(event.data);
    show();
    heard();
  }

  function show() {
    if (!latest) return;

    const next = document.createElement("template");
    next.innerHTML = latest;
    showAges(next.content);
    morph(main, next.content);
    afterUpdate();
  }

  // Reloading would lose what has been typed.
  function signedOut() {
    const areas = [...main.querySelectorAll("textarea")];
    if (areas.some((area) => area.value !== area.defaultValue)) stop();
    else location.reload();
  }

  // A browser opens only six connections to a server, so a hidden tab gives its own up.
  function connect() {
    stop();
    if (document.hidden) return;
    source = new EventSource(location.href);
    source.addEventListener("page", update);
    source.addEventListener("beat", heard);
    source.addEventListener("signed-out", signedOut);
    source.addEventListener("error", lost);
    timer = setTimeout(lost, SILENCE_MS);
  }

  // A dialog has missed the updates that came while it was open.
  document.addEventListener("close", show, true);
  document.addEventListener("visibilitychange", connect);
  addEventListener("pagehide", stop);
  connect();
  return connect;
}
