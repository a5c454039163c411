import { bindFilters } from "./filters.js";
import { bindForms } from "./forms.js";
import { bindKeys, markSection } from "./keys.js";
import { follow } from "./live.js";
import { followLogs } from "./logs.js";
import { bindTheme } from "./theme.js";
import { showAges } from "./times.js";

function enliven() {
  showAges(document);
  followLogs();
}

markSection();
bindTheme();
bindKeys();
bindForms();
enliven();
setInterval(enliven, 20_000);
if ("live" in document.documentElement.dataset) {
  bindFilters(follow(enliven));
}
