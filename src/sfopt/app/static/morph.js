// Updates the children of `element` to match `html`, and leaves matching nodes untouched. That
// preserves the focus, each open <details>, and any edit that has no reply yet.
export function morphElement(element, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  morphChildren(element, template.content);
  for (const control of element.querySelectorAll("input:not([type=file]), select, textarea")) {
    if (!control.isEdited) resetControl(control);
  }
}

function resetControl(control) {
  if (control.matches("select")) {
    control.selectedIndex = Math.max(0, [...control.options].findIndex((option) => option.defaultSelected));
  } else if (control.matches("[type=checkbox], [type=radio]")) {
    control.checked = control.defaultChecked;
  } else if (control.value.trim() !== control.defaultValue.trim()) {
    control.value = control.defaultValue;
  }
}

function morphChildren(old, target) {
  let cursor = old.firstChild;
  for (const node of [...target.childNodes]) {
    const counterpart = findCounterpart(cursor, node);
    if (!counterpart) {
      old.insertBefore(node, cursor);
      continue;
    }
    while (cursor !== counterpart) cursor = removeNode(cursor);
    updateNode(counterpart, node);
    cursor = counterpart.nextSibling;
  }
  while (cursor) cursor = removeNode(cursor);
}

// An element with an id or a label may be further on. Any other must be at `from`.
function findCounterpart(from, node) {
  const getKey = (each) => `${each.nodeName} ${each.id || each.ariaLabel || ""} ${each.classList?.[0]}`;
  for (let cursor = from; cursor; cursor = cursor.nextSibling) {
    if (getKey(cursor) === getKey(node)) return cursor;
    if (!node.id && !node.ariaLabel && cursor.nodeType !== Node.TEXT_NODE) return null;
  }
  return null;
}

function removeNode(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function updateNode(old, target) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== target.data) old.data = target.data;
    return;
  }
  if (old.hasAttribute("data-static") || old.isEqualNode(target)) return;
  for (const { name } of [...old.attributes]) {
    if (name !== "open" && !target.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of target.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const selected = old.isEdited && old.matches("select") ? old.value : null;
  morphChildren(old, target);
  if (selected !== null) old.value = selected;
}
