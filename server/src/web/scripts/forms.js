const TOAST_MS = 5_000;
const CARRIED = "argosy.toast";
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
    if (!reply.ok) throw new Error(answer.message);
    succeed(form, answer);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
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

/** @param {string} message */
function toast(message) {
  const place = document.getElementById("toast");
  place?.replaceChildren(...(message ? [message] : []));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => place?.replaceChildren(), TOAST_MS);
}
