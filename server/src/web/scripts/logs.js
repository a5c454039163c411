const MAX_LINES = 5_000;
/** @type {{pane: Element, stop: AbortController} | undefined} */
let current;

/** Streams into the page's log pane, if that is a new one. */
export function followLogs() {
  const pane = document.querySelector("[data-logs]");
  if (pane === current?.pane) return;
  current?.stop.abort();
  current = pane ? { pane, stop: new AbortController() } : undefined;
  if (pane && current) {
    stream(pane, current.stop.signal).catch((error) => add(pane, String(error.message), "problem"));
  }
}

/**
 * @param {Element} pane
 * @param {AbortSignal} signal
 */
async function stream(pane, signal) {
  const reply = await fetch(pane.getAttribute("data-logs") ?? "", { signal });
  if (!reply.ok || !reply.body) throw new Error((await reply.json()).message);
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    const atEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 30;
    for (const { result, error } of lines.map((line) => JSON.parse(line))) {
      if (error) throw new Error(error.message);
      if (result.last) add(pane, "The log ends here.", "muted");
      else add(pane, result.content || " ", "").title = `${result.podName} ${result.timeStampStr}`;
    }
    if (atEnd) pane.scrollTop = pane.scrollHeight;
  }
}

/**
 * @param {Element} pane
 * @param {string} textContent
 * @param {string} className
 */
function add(pane, textContent, className) {
  if (pane.childElementCount >= MAX_LINES) pane.firstElementChild?.remove();
  return pane.appendChild(Object.assign(document.createElement("div"), { textContent, className }));
}
