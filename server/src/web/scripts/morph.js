/**
 * Makes the children of `old` those of `next`, changing only what differs, so that focus, scroll
 * positions and what is being typed survive. An element with an id is matched by it.
 * @param {Element} old
 * @param {Element | DocumentFragment} next
 */
export function morph(old, next) {
  const wanted = new Set([...next.children].map(keyOf));
  const keyed = new Map([...old.children].filter(keyOf).map((child) => [keyOf(child), child]));
  for (const [key, child] of keyed) {
    if (!wanted.has(key)) child.remove();
  }
  let cursor = old.firstChild;
  for (const node of [...next.childNodes]) {
    const match = keyOf(node) ? keyed.get(keyOf(node)) : alike(cursor, node);
    if (!match) {
      old.insertBefore(node, cursor);
      continue;
    }
    // What stands in its way is moved behind it: moving the match would close its dialogs.
    while (cursor && cursor !== match) {
      const passed = cursor;
      cursor = cursor.nextSibling;
      old.append(passed);
    }
    cursor = match.nextSibling;
    update(match, node);
  }
  while (cursor) {
    const spare = cursor;
    cursor = cursor.nextSibling;
    spare.remove();
  }
}

/** @param {Node} node */
function keyOf(node) {
  // A form's `id` property is its field of that name, if it has one.
  return node instanceof Element ? (node.getAttribute("id") ?? "") : "";
}

/**
 * The next sibling without an id that is the same kind of node. Text is matched only in place.
 * @param {ChildNode | null} from
 * @param {Node} node
 */
function alike(from, node) {
  for (let each = from; each && !keyOf(each); each = each.nextSibling) {
    if (each.nodeName === node.nodeName) return each;
    if (!(node instanceof Element) || each instanceof Element) break;
  }
  return null;
}

/**
 * @param {Node} old
 * @param {Node} next
 */
function update(old, next) {
  if (!(old instanceof Element && next instanceof Element)) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
  } else if (!old.matches("dialog[open], [data-keep]") && !old.isEqualNode(next)) {
    for (const { name } of [...old.attributes]) {
      if (!next.hasAttribute(name)) old.removeAttribute(name);
    }
    for (const { name, value } of next.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    morph(old, next);
    // A choice is remembered by position, and the options may have moved.
    if (old instanceof HTMLSelectElement) {
      for (const option of old.options) option.selected = option.defaultSelected;
    }
  }
}
