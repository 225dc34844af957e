const battle = JSON.parse(document.getElementById("battle").textContent);
const getElement = (id) => document.getElementById(id);
const slider = getElement("scrub");
const SECONDS_PER_SCENE = 1.6;
// With more ships than this, only the selected ship has an arc on the map.
const MAX_ARC_COUNT = 8;
const map = new HexMap(getElement("map"), battle.map, {
  onPick: ({ ship }) => ship !== null && toggleSelection(ship),
  onResize: () => showScene(slider.valueAsNumber),
});
let selectedIndex = null;
let timer = null;

// Returns the state after `sceneIndex`, with all paths so far and that scene's shots.
function computeState(sceneIndex) {
  const state = {
    ships: battle.ships.map((ship, index) => ({ ...ship, index })),
    ordnance: {},
    paths: [],
  };
  battle.scenes.slice(0, sceneIndex + 1).forEach((scene) => {
    state.shots = [];
    scene.events.forEach((event) => applyEvent(state, event));
  });
  for (const ship of state.ships) if (ship.aboard != null) ship.at = state.ships[ship.aboard].at;
  return state;
}

function applyEvent(state, event) {
  const { type, turn, ship: shipIndex, ...fields } = event;
  const ship = state.ships[shipIndex];
  const addPath = (side, hexes) => state.paths.push({ side, hexes, phase: state.phase });
  if (type === "phase") state.phase = `${turn} ${event.side}`;
  if (["place", "screens", "out", "status", "orbit", "launch", "correction"].includes(type)) {
    if (type === "orbit") addPath(ship.side, [ship.at, event.at]);
    Object.assign(ship, fields);
    if (type === "launch") ship.aboard = null;
    if (type === "orbit") ship.speed = 0;
    if (type === "status") ship.initial ??= fields;
  } else if (type === "move") {
    addPath(ship.side, [event.start, ...event.path]);
    Object.assign(ship, {
      at: event.path.at(-1) ?? ship.at,
      facing: event.facing,
      speed: event.path.length,
    });
  } else if (type === "dock") {
    Object.assign(ship, { aboard: event.base, speed: 0 });
  } else if (type === "damage") {
    ship.hp = event.hp;
  } else if (type === "shot" || type === "strike") {
    state.shots.push(event);
  } else if (type === "lay" || type === "seek") {
    if (type === "seek") addPath(ship.side, [state.ordnance[event.number].at, event.at]);
    state.ordnance[event.number] = {
      ...event,
      side: ship.side,
      name: event.weapon,
      isMine: battle.mines.includes(event.weapon),
      isActive: type === "seek",
    };
  } else if (type === "gone") {
    delete state.ordnance[event.number];
  }
}

function drawMap(state, isInstant) {
  const activeShips = state.ships.filter((ship) => !ship.fate && ship.aboard == null);
  const hasArc = (ship) =>
    (selectedIndex === null ? activeShips.length <= MAX_ARC_COUNT : selectedIndex === ship.index) &&
    ship.forward.some((code) => ship.working[code] && ship.rounds[code] !== 0);
  const paths = state.paths.map((path) => ({ ...path, isEarlier: path.phase !== state.phase }));
  const currentPaths = paths.filter((path) => !path.isEarlier);
  const lines = state.shots.map(({ at, target_at: end = at, hit }) => ({ start: at, end, style: hit ? "hit" : "" }));
  map.drawScene({
    ships: state.ships,
    selected: selectedIndex,
    ordnance: Object.values(state.ordnance),
    paths: getElement("trails").checked ? paths : currentPaths,
    zones: getElement("arcs").checked ? activeShips.filter(hasArc).map(buildArc) : [],
    lines,
  });
  const hexes = [
    ...activeShips.map((ship) => ship.at),
    ...currentPaths.flatMap((path) => path.hexes),
    ...lines.map((line) => line.end),
  ];
  map.frameHexes(getElement("whole").checked || !hexes.length ? map.corners : hexes, isInstant);
}

function buildArc(ship) {
  const offsets = ship.arc.map((hex) => rotateHex(hex, ship.facing));
  return { style: `arc side${ship.side}`, hexes: offsets.map(([q, r]) => [ship.at[0] + q, ship.at[1] + r]) };
}

function drawCards(state) {
  getElement("ships").replaceChildren();
  battle.sides.forEach((side, sideIndex) => {
    const section = appendElement(getElement("ships"), "section", { class: `side${sideIndex}` });
    appendElement(section, "h2", {}, side.name);
    appendElement(section, "p", {}, side.objective);
    for (const ship of state.ships) if (ship.side === sideIndex) drawCard(section, ship);
  });
}

function drawCard(section, ship) {
  const { initial } = ship;
  const formatRemaining = (value, maximum) =>
    value === maximum ? `${value}` : `${value} of ${maximum}`;
  const card = appendElement(section, "div", { class: "card" });
  card.classList.toggle("out", Boolean(ship.fate));
  card.classList.toggle("selected", ship.index === selectedIndex);
  card.onclick = () => toggleSelection(ship.index);
  appendElement(
    appendElement(card, "b", {}, `${ship.index + 1}. ${ship.name}`),
    "span",
    {},
    ship.fate ?? `HP ${formatRemaining(ship.hp, initial.hp)}`,
  );
  if (ship.fate) return;
  appendElement(card, "div", { class: "bar", style: `--left: ${(100 * ship.hp) / initial.hp}%` });
  const handling = [
    ship.aboard == null ? `speed ${ship.speed}` : "docked",
    `ADF ${formatRemaining(ship.adf, initial.adf)}`,
    `MR ${formatRemaining(ship.mr, initial.mr)}`,
  ];
  const protection = [
    initial.armor && `armor ${formatRemaining(ship.armor, initial.armor)}`,
    ship.screen && `${ship.screen} up`,
    ship.masked && "masked",
  ];
  appendElement(card, "p", {}, [...handling, ...protection.filter(Boolean)].join(" · "));
  const formatPart = ([code, mounts]) => {
    const name = mounts > 1 ? `${mounts} ${code}` : code;
    return code in ship.rounds ? `${name} (x${ship.rounds[code]})` : name;
  };
  const parts = Object.entries(ship.working).filter(([, mounts]) => mounts);
  appendElement(card, "p", {}, parts.map(formatPart).join(", "));
  const lost = Object.entries(initial.working).filter(
    ([code, mounts]) => ship.working[code] < mounts,
  );
  appendElement(
    card,
    "p",
    { class: "faults" },
    [
      ...lost.map(([code, mounts]) => `${mounts - ship.working[code]} ${code} out`),
      ...ship.faults,
    ].join(", "),
  );
}

function toggleSelection(shipIndex) {
  selectedIndex = selectedIndex === shipIndex ? null : shipIndex;
  showScene(slider.valueAsNumber);
}

function showScene(sceneIndex) {
  const isNext = sceneIndex === slider.valueAsNumber + 1 && sceneIndex < battle.scenes.length;
  slider.value = sceneIndex;
  const scene = battle.scenes[slider.value];
  const state = computeState(slider.valueAsNumber);
  const [heading, list] = getElement("scene").children;
  heading.textContent = scene.heading;
  list.replaceChildren();
  for (const line of scene.lines) appendElement(list, "li", {}, line);
  drawMap(state, !isNext);
  if (isNext) map.animateEvents(scene.events);
  drawCards(state);
  if (slider.value === slider.max) pausePlayback();
}

function pausePlayback() {
  clearInterval(timer);
  timer = null;
  getElement("play").textContent = "Play";
}

function togglePlayback() {
  if (timer) return pausePlayback();
  if (slider.value === slider.max) showScene(0);
  timer = setInterval(() => showScene(slider.valueAsNumber + 1), 1000 * SECONDS_PER_SCENE);
  getElement("play").textContent = "Pause";
}

function stepScenes(sceneCount) {
  pausePlayback();
  showScene(slider.valueAsNumber + sceneCount);
}

const keyHandlers = {
  ArrowLeft: () => stepScenes(-1),
  ArrowRight: () => stepScenes(1),
  " ": togglePlayback,
};
slider.max = battle.scenes.length - 1;
slider.oninput = () => stepScenes(0);
getElement("back").onclick = keyHandlers.ArrowLeft;
getElement("step").onclick = keyHandlers.ArrowRight;
getElement("play").onclick = togglePlayback;
document.querySelector("header").onchange = () => showScene(slider.valueAsNumber);
document.onkeydown = (event) => {
  if (event.key in keyHandlers && event.target.type !== "checkbox") {
    event.preventDefault();
    keyHandlers[event.key]();
  }
};
showScene(Number(location.hash.slice(1)) || 0);
