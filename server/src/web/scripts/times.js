const FORMAT = new Intl.RelativeTimeFormat("en", { style: "short" });
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];

/** @param {ParentNode} root */
export function showAges(root) {
  for (const time of root.querySelectorAll("time")) {
    const seconds = (Date.now() - Date.parse(time.dateTime)) / 1000;
    const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
    const near = seconds < -5 ? "in under a minute" : "just now";
    time.textContent = unit ? FORMAT.format(-Math.trunc(seconds / unit[1]), unit[0]) : near;
  }
}
