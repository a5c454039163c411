const TOAST_MS = 5_000;
const CARRIED = "argosy.toast";
const SIGNED_OUT = "Your session has ended. Sign in again in another tab, then send this again.";
const UNREACHABLE = "The server cannot be reached. Check your network, then send this again.";
let toastTimer = 0;

/** Sends forms without leaving the page, and opens and closes their dialogs. */
export function bindForms() {
  toast(sessionStorage.getItem(CARRIED) ?? "");
  sessionStorage.removeItem(CARRIED);
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element)) return;
    target.closest("[data-close]")?.closest("dialog")?.close();
    const opener = target.closest("[data-open]");
    const dialog = opener && document.getElementById(opener.getAttribute("data-open") ?? "");
    if (dialog instanceof HTMLDialogElement) {
      dialog.querySelector("form")?.reset();
      dialog.querySelector(".problem")?.replaceChildren();
      listPruned(dialog, { token: "", names: [] });
      dialog.showModal();
    }
  });
  document.addEventListener("submit", (event) => {
    if (event.target instanceof HTMLFormElement && event.target.matches("[data-send]")) {
      event.preventDefault();
      void submit(event.target, event.submitter);
    }
  });
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function submit(form, button) {
  const body = new URLSearchParams(
    [...new FormData(form, button)].map(([name, value]) => [name, String(value)]),
  );
  const problem = form.querySelector(".problem");
  problem?.replaceChildren();
  button?.setAttribute("disabled", "");
  try {
    const reply = await fetch(form.getAttribute("action") ?? "", { method: "POST", body });
    const answer = await reply.json();
    if (reply.status === 401) throw new Error(SIGNED_OUT);
    if (!reply.ok) throw new Error(answer.message);
    if (answer.pruned) listPruned(form, answer.pruned);
    else succeed(form, answer);
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    const message = error instanceof TypeError ? UNREACHABLE : cause;
    if (problem) problem.textContent = message;
    else toast(message);
  } finally {
    button?.removeAttribute("disabled");
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {{message?: string, location?: string, outputs?: Record<string, {text: string, failed: boolean}>}} answer
 */
function succeed(form, { message = "", location: next, outputs = {} }) {
  form.closest("dialog")?.close();
  for (const output of form.querySelectorAll("output")) {
    output.textContent = outputs[output.name]?.text ?? "";
    output.classList.toggle("failing", outputs[output.name]?.failed ?? false);
  }
  if (next) {
    sessionStorage.setItem(CARRIED, message);
    location.assign(next);
  } else {
    toast(message);
  }
}

/**
 * @param {Element} within
 * @param {{token: string, names: string[]}} pruned
 */
function listPruned(within, { token, names }) {
  const place = within.querySelector(".pruned");
  const items = names.map((name) => {
    const item = document.createElement("li");
    item.textContent = name;
    return item;
  });

  place?.querySelector("input")?.setAttribute("value", token);
  place?.querySelector("ul")?.replaceChildren(...items);
  place?.toggleAttribute("hidden", names.length === 0);
}

/** @param {string} message */
function toast(message) {
  const place = document.getElementById("toast");
  place?.replaceChildren(...(message ? [message] : []));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => place?.replaceChildren(), TOAST_MS);
}
