// Draws the battle that the server describes, and turns clicks and keys on the map into events.
import { changeView, sendEvent } from "./app.js";
import { HexMap, measureDistance } from "./hexmap.js";

// The camera frames the enemies and the last shots within this range of the order's hexes.
const FRAME_RANGE = 14;
const ANIMATION_SETTING = "play-animates";

const getById = (id) => document.getElementById(id);
let map, container, data, cursor;
// Whether the user has moved the camera, which then only follows the selection.
let isCameraManual = false;

function renderMap() {
  const previous = data;
  const text = getById("game")?.dataset.map;
  data = text && (text === previous?.text ? previous : { ...JSON.parse(text), text });
  if (!data) return;
  const isNewMap = getById("map") !== container || data.game !== previous?.game;
  if (isNewMap) createMap();
  const animates = Object.assign(getById("animate"), { checked: localStorage[ANIMATION_SETTING] !== "no" }).checked;
  document.querySelector("[data-autofocus]")?.focus({ preventScroll: true });
  if (!isNewMap && data === previous) return;
  map.drawScene(data);
  const isNewDecision = isNewMap || data.revision !== previous.revision;
  const isAnimated = animates && !isNewMap && data.revision === previous.revision + 1;
  if (isAnimated) map.animateEvents(data.events);
  if (isNewDecision || data.selected !== previous.selected || data.picks !== previous.picks) {
    showCursor((cursor = null));
    if (!isCameraManual) frameAction(isNewMap || !animates, !isNewDecision && data.picks === previous.picks);
    else if (data.selected !== null) map.revealHex(data.ships[data.selected].at);
  }
  if (isNewDecision) document.querySelector(".console").scrollTop = 0;
  document.querySelector(".ship-tabs [aria-pressed=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function createMap() {
  container = getById("map");
  container.replaceChildren();
  isCameraManual = false;
  map = new HexMap(container, data.board, {
    onPick: pickOnMap,
    onHover: showCursor,
    onPan: () => (isCameraManual = true),
    onResize: () => data && !isCameraManual && frameAction(true),
  });
}

// With `isOptional`, the camera stays if everything that the order needs is already in view.
function frameAction(isInstant, isOptional = false) {
  const needed = [...data.focus, ...(data.choosable.length ? [data.ships[data.selected].at] : [])];
  if (isOptional && needed.every((hex) => map.isInView(hex))) return;
  const ships = data.ships.filter(({ fate, side }) => !fate && (side !== data.side || !needed.length));
  const shots = data.events.flatMap(({ at, target_at: target }) => (target ? [at, target] : []));
  const isNear = (at) => !needed.length || needed.some((hex) => measureDistance(at, hex) <= FRAME_RANGE);
  const hexes = [...needed, ...[...ships.map(({ at }) => at), ...shots].filter(isNear)];
  map.frameHexes(hexes.length ? hexes : map.corners, isInstant);
}

function showCursor(hex) {
  map.drawCursor(hex);
  const origin = data.ships[data.selected]?.at;
  getById("hex-readout").value = hex ? `Hex ${hex[0] + (hex[1] >> 1)},${hex[1]}${origin ? ` · range ${measureDistance(hex, origin)}` : ""}` : "";
}

function sendOrderEvent(type, fields) {
  sendEvent({ type, revision: data.revision, ship: data.selected, weapon: data.weapon, ...fields });
}

function selectShip(ship) {
  changeView(data.choosable.includes(ship) ? { ship: `${ship}`, sheet: "", weapon: "" } : { sheet: `${ship}` });
}

function setFacing(facing) {
  const ghost = data.ghosts.find(({ ship }) => ship === data.selected);
  sendOrderEvent("set_choice", { control_id: ghost.control_id, value: `${facing}` });
}

function pickOnMap({ hex, ship, facing }) {
  map.finishAnimations();
  const isShaded = data.zones.some(({ style, hexes }) => style !== "arc" && hexes.some((each) => !measureDistance(each, hex)));
  const isAnotherToOrder = ship !== data.selected && data.choosable.includes(ship);
  if (facing !== null) setFacing(facing);
  else if (data.picks === "target" && ship !== null && data.ships[ship].side !== data.side) {
    sendOrderEvent("pick_target", { target: ship });
    selectShip(ship);
  } else if (data.picks === "hex" && !isAnotherToOrder && (ship === null || isShaded)) sendOrderEvent("pick_hex", { at: hex });
  else if (ship !== null) selectShip(ship);
}

function moveCursor(key) {
  const [q, r] = cursor ?? data.ghosts.find(({ ship }) => ship === data.selected)?.at ?? data.ships[data.selected ?? 0].at;
  const row = r + (key === "arrowdown") - (key === "arrowup");
  const column = q + (r >> 1) + (key === "arrowright") - (key === "arrowleft");
  cursor = [column - (row >> 1), row];
  showCursor(cursor);
  map.revealHex(cursor);
}

function turnGhost(direction) {
  const ghost = data.ghosts.find(({ ship }) => ship === data.selected);
  const facing = [1, 2, 3, 4, 5].map((count) => (ghost?.facing + 6 + direction * count) % 6).find((each) => ghost?.facings.includes(each));
  if (facing !== undefined) setFacing(facing);
}

function pickCursor() {
  const ship = data.ships.find(({ at, fate, aboard }) => !fate && aboard === null && !measureDistance(at, cursor));
  pickOnMap({ hex: cursor, ship: ship?.index ?? null, facing: null });
}

// Returns whether `key` was handled. `isFree` is whether no control with its own use for it has the focus.
function handleKey(key, isFree) {
  const button = document.querySelector(`[data-key="${CSS.escape(key === "=" ? "+" : key)}"]`);
  const { choosable, selected } = data;
  if (key === "escape") map.finishAnimations();
  else if (key === "q" || key === "e") turnGhost(key === "q" ? -1 : 1);
  else if (key === "n" && choosable.length) selectShip(choosable[(choosable.indexOf(selected) + 1) % choosable.length]);
  else if (key.startsWith("arrow") && isFree) (container.focus(), moveCursor(key));
  else if (key === " " && isFree && cursor) pickCursor();
  else if (button && (key !== "enter" || isFree)) button.click();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const { target, key, ctrlKey, metaKey, altKey, defaultPrevented } = event;
  if (!data || ctrlKey || metaKey || altKey || defaultPrevented) return;
  const isField = target.matches("input:not([type]), select");
  if (isField && !(key === "Enter" && target.closest(".choice.text"))) return;
  const isFree = isField || !target.matches("button, a, summary, input, #ticker") || (key === "Enter" && target.matches(".choice input"));
  if (handleKey(key.toLowerCase(), isFree)) event.preventDefault();
});

document.addEventListener("click", ({ target, detail }) => {
  if (!data) return;
  const { zoom, frame, reveal } = target.closest("button")?.dataset ?? {};
  if (zoom) map.zoomBy(Number(zoom));
  if (frame) (isCameraManual = frame === "map") ? map.frameHexes(map.corners) : frameAction(false);
  if (reveal) (map.revealHex(data.ships[reveal].at), getById("sheet")?.scrollIntoView({ block: "nearest" }));
  if (!target.closest("#game-menu") || target.closest("button")) getById("game-menu").open = false;
  // After a click with a pointer, the keys go to the map, so that Enter confirms the order.
  if (detail && target.closest("button") && !document.querySelector("[data-autofocus]")) container.focus({ preventScroll: true });
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "animate") localStorage[ANIMATION_SETTING] = target.checked ? "yes" : "no";
});

getById("screen").addEventListener("rendered", renderMap);
renderMap();
