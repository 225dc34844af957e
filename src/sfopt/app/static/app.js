// A control with data-event sends that event to the server, which replies with the screen's HTML.
// A control with data-view changes only the view state, which is outside the history.
import { copyDownload } from "./clipboard.js";
import { morphElement } from "./morph.js";
import { EventQueue } from "./queue.js";
import "./tooltips.js";

const TYPING_DELAY_MS = 400;
// The server rejects a file over its limit, so no more than this needs to be sent.
const MAX_UPLOAD_BYTES = 1_100_000;
const VIEW_PARAMETERS = ["tab", "system", "section", "search", "side", "ship", "weapon", "sheet"];
// Previews are computed for the regions within this distance of the viewport.
const PREVIEW_MARGIN_PX = 300;
const REFRESH = { type: "refresh" };

const getById = (id) => document.getElementById(id);
const screen = getById("screen");
const page = document.body.dataset;
const viewState = Object.fromEntries([...new URLSearchParams(location.search)].filter(([key]) => VIEW_PARAMETERS.includes(key)));
// The field whose text has not been queued yet, and its timer.
let pendingInput;
// Pending while a button is pressed, so that no reply moves it before it is released.
let pointerRelease;
// Whether the last reply was to one of several queued uploads, whose notices accumulate.
let isMidUpload = false;
// The IDs of the regions whose previews the last message left out.
let offscreenRegions = [];

const queue = new EventQueue({
  buildMessage(event) {
    const openFolds = [...screen.querySelectorAll("[data-lazy][open]")].map((fold) => fold.id);
    offscreenRegions = [...screen.querySelectorAll("[data-region]")].filter(isOffscreen).map((region) => region.id);
    const view = { ...viewState, open_folds: openFolds, offscreen_regions: offscreenRegions };
    return { screen: page.screen, step: +page.step, event, view };
  },
  onProgress(html) {
    morphElement(getById("progress"), html);
    getById("job").hidden = false;
  },
  onConnectionChange(isConnected) {
    getById("offline").hidden = isConnected;
    getById("job").hidden = true;
  },
  onBusyChange(isBusy) {
    document.body.ariaBusy = isBusy;
    if (!isBusy) requestAnimationFrame(loadVisiblePreviews);
  },
  onReply: applyReply,
});

export function sendEvent(event, source = {}) {
  flushPendingInput();
  queue.push(event, source);
}

export function changeView(changes) {
  Object.assign(viewState, changes);
  sendEvent(REFRESH, { isPassive: true, isSelection: true });
}

function isOffscreen(element) {
  const { top, bottom, height } = element.getBoundingClientRect();
  return height > 0 && (bottom < -PREVIEW_MARGIN_PX || top > innerHeight + PREVIEW_MARGIN_PX);
}

function loadVisiblePreviews() {
  const isMissing = offscreenRegions.some((id) => getById(id) && !isOffscreen(getById(id)));
  if (isMissing && !queue.length) queue.push(REFRESH, { isPassive: true });
}

function flushPendingInput() {
  if (pendingInput) submitControl(pendingInput.control);
}

function getValue(control) {
  return control.type === "checkbox" ? control.checked : control.value;
}

function submitControl(control) {
  if (pendingInput?.control === control) {
    clearTimeout(pendingInput.timer);
    pendingInput = null;
  }
  const value = getValue(control);
  const source = { control, editCount: control.editCount };
  if (control.dataset.view) {
    viewState[control.dataset.view] = value;
    sendEvent(REFRESH, { ...source, isPassive: true });
  } else if (control.dataset.event) {
    const event = JSON.parse(control.dataset.event);
    sendEvent({ ...event, value }, { ...source, isPassive: event.type === "set_field" });
  }
}

function markEdited(control) {
  control.isEdited = true;
  control.editCount = (control.editCount ?? 0) + 1;
}

function uploadFiles(control) {
  const event = JSON.parse(control.dataset.event);
  for (const file of control.files) {
    sendEvent(readAsBase64(file).then((content) => ({ ...event, name: file.name, content })), { isUpload: true });
  }
  control.value = "";
}

function readAsBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file.slice(0, MAX_UPLOAD_BYTES));
  });
}

function pressButton(button) {
  const { event, step, valueFrom, setView } = button.dataset;
  if (setView) {
    changeView(JSON.parse(setView));
  } else if (step) {
    const input = button.parentElement.querySelector("input");
    input.value = Math.max(0, (parseInt(input.value.replaceAll(",", "")) || 0) + Number(step));
    markEdited(input);
    submitControl(input);
  } else {
    sendEvent({ ...JSON.parse(event), ...(valueFrom && { value: getById(valueFrom).value }) });
  }
}

function copyPost(format) {
  flushPendingInput();
  const idle = new Promise((resolve) => queue.runWhenIdle(resolve));
  const url = idle.then(() => `/${page.screen}/post?${new URLSearchParams({ step: page.step, item: format })}`);
  copyDownload(url, getById("notices"));
}

async function applyReply(reply, { control, editCount, isPassive, isUpload, isSelection }) {
  getById("job").hidden = true;
  await pointerRelease;
  getById("failure").hidden = !reply.error;
  if (reply.error) return void (getById("failure").textContent = reply.error);
  // A control that was edited again keeps its own value until that edit has its reply too.
  if (control && control.editCount === editCount) control.isEdited = false;
  const previousResult = screen.querySelector("#result .result")?.innerHTML;
  const previousProblems = listProblems().map(describeProblem);
  Object.assign(viewState, reply.view_changes);
  // The errors of a failed action are not part of the state, so a refresh would otherwise drop them.
  const retainedProblems = isPassive && !control && !isSelection ? listProblems().map((each) => [each.parentElement, each.cloneNode(true)]) : [];
  morphElement(screen, reply.html);
  for (const [parent, problem] of retainedProblems) if (!parent.querySelector(".problem[role=alert]")) parent.append(problem);
  morphElement(getById("warnings"), reply.warnings);
  const notices = getById("notices");
  if (!isPassive || reply.notices.trim() || (control && notices.querySelector(".error"))) {
    notices.innerHTML = (isUpload && isMidUpload ? notices.innerHTML : "") + reply.notices;
  }
  isMidUpload = isUpload && queue.length > 1;
  recordStep(reply.step);
  screen.dispatchEvent(new Event("rendered"));
  if (reply.url) return queue.runWhenIdle(() => location.assign(reply.url));
  screen.querySelectorAll("select:hover, select:focus").forEach(loadChoicePreviews);
  const isButton = !control && !isPassive;
  const isNewResult = screen.querySelector("#result .result")?.innerHTML !== previousResult;
  const problem = listProblems().find((each) => !previousProblems.includes(describeProblem(each)) || (isButton && notices.querySelector(".error")));
  if (problem) revealElement(problem, "center");
  else if (isNewResult && getById("result")) revealElement(getById("result"), "start");
  else if (isButton) listProblems().forEach(openAncestors);
}

function listProblems() {
  return [...screen.querySelectorAll(".problem[role=alert]")];
}

function describeProblem(problem) {
  return problem.parentElement.textContent;
}

function openAncestors(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

function revealElement(element, block) {
  openAncestors(element);
  const { top } = element.getBoundingClientRect();
  if (top <= 0 || top >= innerHeight - 120) element.scrollIntoView({ block });
}

async function loadChoicePreviews(list) {
  const item = list.dataset?.previewItem;
  if (!item) return;
  delete list.dataset.previewItem;
  const query = new URLSearchParams({ step: page.step, item });
  const response = await fetch(`/${page.screen}/choices?${query}`).catch(() => null);
  const html = response?.ok && (await response.text());
  if (html && query.get("step") === page.step && !list.isEdited) morphElement(list, html);
}

// Each tab returns to its own step and view on each screen.
function recordStep(step) {
  page.step = step;
  sessionStorage[page.screen] = `?${new URLSearchParams([["step", step], ...Object.entries(viewState).filter(([, value]) => value)])}`;
  history.replaceState(null, "", sessionStorage[page.screen]);
  for (const link of document.querySelectorAll("nav a")) {
    if (sessionStorage[link.dataset.screen]?.startsWith("?")) link.search = sessionStorage[link.dataset.screen];
  }
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const button = target.closest("button[data-event], button[data-step], button[data-set-view], [role=button]");
  // The second click of a double click would hit whatever has moved under the pointer.
  if (button && (event.detail <= 1 || button.matches("[data-step], [data-repeatable]"))) pressButton(button);
  if (target.dataset.copyPost) copyPost(target.dataset.copyPost);
  const link = target.closest("a[href]");
  if (link) flushPendingInput();
  // A link names a step, so it waits for the step that the queued events produce.
  if (link && queue.length) {
    event.preventDefault();
    queue.runWhenIdle(() => (getById(link.id) ?? link).click());
  }
  target.closest("[data-dismiss]")?.parentElement.remove();
});

document.addEventListener("pointerdown", ({ target, button }) => {
  if (button || !target.closest("button, a, summary, [role=button], [type=checkbox], [type=radio]")) return;
  pointerRelease = new Promise((resolve) => {
    const listeners = new AbortController();
    const release = () => (listeners.abort(), setTimeout(resolve));
    for (const type of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(type, release, listeners);
    addEventListener("blur", release, { signal: listeners.signal });
  });
});

screen.addEventListener("input", ({ target }) => {
  markEdited(target);
  if (!target.matches("[data-live]")) return;
  if (pendingInput?.control !== target) flushPendingInput();
  clearTimeout(pendingInput?.timer);
  pendingInput = { control: target, timer: setTimeout(flushPendingInput, TYPING_DELAY_MS) };
});

screen.addEventListener("change", ({ target }) => {
  if (target.type === "file") uploadFiles(target);
  else if (!target.matches("[data-live]") || pendingInput?.control === target) submitControl(target);
});

screen.addEventListener("toggle", ({ target }) => target.matches("[data-lazy][open]") && sendEvent(REFRESH, { isPassive: true }), true);
for (const type of ["pointerover", "focusin"]) screen.addEventListener(type, ({ target }) => loadChoicePreviews(target));

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const isTyping = target.isEdited && target.matches("input:not([type]), textarea");
  if ((event.ctrlKey || event.metaKey) && /^[zy]$/i.test(key) && !isTyping && getById("undo")) {
    event.preventDefault();
    sendEvent({ type: event.shiftKey || key === "y" ? "redo" : "undo" });
  } else if (["Enter", " "].includes(key) && target.matches("[role=button]")) {
    event.preventDefault();
    pressButton(target);
  } else if (key === "Enter" && target.matches(".field input")) {
    target.closest(".card").querySelector(".primary")?.click();
  } else if (/^Arrow(Up|Down)$/.test(key) && target.matches(".stepper input")) {
    event.preventDefault();
    target[key === "ArrowUp" ? "nextElementSibling" : "previousElementSibling"]?.click();
  }
});

// Leaving by the browser's own controls cannot wait for the queue, so the browser asks first.
addEventListener("beforeunload", (event) => {
  flushPendingInput();
  if (queue.length > 1 || (queue.length && getById("job").hidden)) event.preventDefault();
});

for (const type of ["scroll", "resize"]) addEventListener(type, loadVisiblePreviews);
screen.addEventListener("toggle", loadVisiblePreviews, true);
getById("stop").onclick = () => queue.stopCurrent();
recordStep(page.step);
listProblems().forEach(openAncestors);
screen.querySelector("[data-send-on-load]")?.click();
