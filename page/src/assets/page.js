// Fetches the page again every second, and changes only what differs, so that focus and scrolling stay.

const INTERVAL = 1000;

/**
 * @param {Node} shown
 * @param {Node} fresh
 */
function update(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  // Whether something is unfolded is the reader's choice.
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const children = [...fresh.childNodes];
  const ids = new Set(children.map(idOf));
  for (const child of Array.from(shown.childNodes)) {
    if (idOf(child) && !ids.has(idOf(child))) child.remove();
  }
  children.forEach((child, place) => {
    const old = shown.childNodes[place];
    if (old?.nodeName === child.nodeName && idOf(old) === idOf(child)) update(old, child);
    else if (old && !idOf(old) && !idOf(child)) old.replaceWith(child);
    else shown.insertBefore(child, old ?? null);
  });
  while (shown.childNodes.length > children.length) shown.lastChild?.remove();
}

/** @param {Node} node */
function idOf(node) {
  return node instanceof Element ? node.id : "";
}

const [main, status, pause] = ["main", "#status", "#pause"].map(
  (selector) => /** @type {HTMLElement} */ (document.querySelector(selector)),
);

/** @returns {Promise<string>} what to say about the page's state */
async function refresh() {
  if (pause.ariaPressed === "true") return "Paused";
  if (document.hidden) return "";
  try {
    const response = await fetch(location.origin + location.pathname + location.search);
    const text = await response.text();
    const fresh = new DOMParser().parseFromString(text, "text/html").querySelector("main");
    if (!fresh) return text;
    update(main, fresh);
    return "Live";
  } catch {
    return "The server has stopped. This is its last state.";
  }
}

async function follow() {
  const state = await refresh();
  if (status.textContent !== state) status.textContent = state;
  setTimeout(follow, INTERVAL);
}

pause.addEventListener("click", () => {
  const pauses = pause.ariaPressed !== "true";
  pause.ariaPressed = String(pauses);
  status.textContent = pauses ? "Paused" : "Live";
});
void follow();
