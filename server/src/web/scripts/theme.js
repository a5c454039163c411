const YEAR_SECONDS = 365 * 24 * 3600;

/** The choice is a cookie, so that the server draws the first frame in the right theme. */
export function bindTheme() {
  const { dataset } = document.documentElement;
  document.getElementById("theme")?.addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
    document.cookie = `argosy.theme=${dataset.theme}; Path=${dataset.root || "/"}; Max-Age=${YEAR_SECONDS}; SameSite=Lax`;
  });
}
