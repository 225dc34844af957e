// The hex map of the replay and of the Play screen: its drawing, camera and animations.
// A hex is axial, [q, r]. The map knows no rule: it draws the scene that it is given.
const HEX_RADIUS = 20;
const HEX_WIDTH = HEX_RADIUS * Math.sqrt(3);
const TOKEN_RADIUS = 13;
// A counter is enlarged beyond its hex once its radius would be under this.
const MIN_TOKEN_RADIUS_PX = 11.5;
const MIN_UNITS_PER_PIXEL = 0.3;
const MIN_FRAMED_UNITS_PER_PIXEL = 0.75;
const FRAME_MARGIN_PX = 36;
const DRAG_THRESHOLD_PX = 6;
const LABEL_CHARACTER_WIDTH_PX = 6.6;
const MAX_LABEL_LENGTH = 22;
// A zone with more hexes is drawn faintly, so that it does not hide the grid.
const MAX_BOLD_ZONE_SIZE = 700;
const CAMERA_MS = 350;
const MOVE_MS = 650;
const SHOT_MS = 420;
const MAX_SHOT_INTERVAL_MS = 230;
const MAX_VOLLEYS_MS = 2200;
const MAX_ANIMATION_MS = 5000;
const FLOAT_MS = 1100;
const SILHOUETTES = {
  station: "M-8,0a8,8 0 1 0 16,0a8,8 0 1 0 -16,0M-5,0a5,5 0 1 1 10,0a5,5 0 1 1 -10,0M-1.2,-6h2.4v4.8h4.8v2.4h-4.8v4.8h-2.4v-4.8h-4.8v-2.4h4.8z",
  fighter: "M8,0L-5,6L-2,0L-5,-6z",
  escort: "M10,0L3,2.6L-3,2.6L-7,7L-7,2L-5,0L-7,-2L-7,-7L-3,-2.6L3,-2.6z",
  capital: "M11,0L6,3.4L-1,3.4L-2,7L-8,7L-6.5,3L-9,2L-9,-2L-6.5,-3L-8,-7L-2,-7L-1,-3.4L6,-3.4z",
};
// The sides differ in shape as well as in color.
const TOKEN_SHAPES = [
  "M-13,0a13,13 0 1 0 26,0a13,13 0 1 0 -26,0",
  "M-7,-12h14q5,0 5,5v14q0,5 -5,5h-14q-5,0 -5,-5v-14q0,-5 5,-5z",
];

const toPoint = ([q, r]) => [HEX_WIDTH * (q + r / 2), 1.5 * HEX_RADIUS * r];
const translateTo = (hex) => `translate(${toPoint(hex).join("px,")}px)`;
const joinPoints = (hexes) => hexes.map(toPoint).join(" ");
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const prefersReducedMotion = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

export function measureDistance([q, r], [otherQ, otherR]) {
  return (Math.abs(q - otherQ) + Math.abs(r - otherR) + Math.abs(q + r - otherQ - otherR)) / 2;
}

export function rotateHex([q, r], sideCount) {
  return sideCount ? rotateHex([-r, q + r], sideCount - 1) : [q, r];
}

export function appendElement(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function toHex([x, y]) {
  const r = y / (1.5 * HEX_RADIUS);
  const cube = [x / HEX_WIDTH - r / 2, r, -x / HEX_WIDTH - r / 2];
  const rounded = cube.map(Math.round);
  const errors = cube.map((value, axis) => Math.abs(value - rounded[axis]));
  rounded[errors.indexOf(Math.max(...errors))] -= rounded[0] + rounded[1] + rounded[2];
  return [rounded[0] + 0, rounded[1] + 0];
}

function buildHexPath(hexes, scale = 1) {
  const [radius, half] = [HEX_RADIUS * scale, (HEX_WIDTH * scale) / 2];
  const outline = `l${half},${radius / 2}v${radius}l${-half},${radius / 2}l${-half},${-radius / 2}v${-radius}z`;
  return hexes.map(toPoint).map(([x, y]) => `M${x},${y - radius}${outline}`).join("");
}

function selectSilhouette({ isStation, hull }) {
  return SILHOUETTES[isStation ? "station" : hull <= 2 ? "fighter" : hull <= 8 ? "escort" : "capital"];
}

export class HexMap {
  #board;
  #listener;
  #svg;
  #layers = {};
  #scene = { ships: [] };
  // The center of the view in map units, and the map units in a pixel.
  #camera = { x: 0, y: 0, scale: 1 };
  #size = [600, 400];
  #cameraFrame;
  #counters = new Map();
  #openStack;
  #pointers = new Map();
  #hasDragged = false;

  // `listener` may have onPick({ hex, ship, facing }), onHover(hex), onPan() and onResize().
  constructor(container, board, listener = {}) {
    [this.#board, this.#listener] = [board, listener];
    this.#svg = appendElement(container, "svg", { class: "hexmap", "aria-hidden": true });
    this.#drawBoard();
    for (const name of ["zones", "trails", "ordnance", "cursor", "counters", "plans", "effects", "pointers"]) {
      this.#layers[name] = appendElement(this.#svg, "g", { class: name });
    }
    this.#listenToPointers();
    this.#measureSize();
    new ResizeObserver(() => this.#measureSize() && (this.#setCamera(this.#camera), listener.onResize?.())).observe(container);
  }

  get corners() {
    const { columns, rows } = this.#board;
    return [[0, 0], [columns - (rows >> 1), rows - 1]];
  }

  // `scene` has `ships`, and any of `ordnance`, `paths`, `zones`, `lines`, `ghosts`, `targets`
  // (text by ship), `selected` and `choosable` (ship indices).
  drawScene(scene) {
    this.finishAnimations();
    this.#scene = scene;
    for (const name of ["zones", "trails", "ordnance", "counters", "plans"]) this.#layers[name].replaceChildren();
    for (const { style, hexes } of scene.zones ?? []) {
      const isFaint = style.startsWith("arc") || hexes.length > MAX_BOLD_ZONE_SIZE;
      const d = isFaint ? buildHexPath(hexes.filter((hex) => this.#isOnBoard(hex))) : buildHexPath(hexes, 0.9);
      appendElement(this.#layers.zones, "path", { class: `zone ${style}${isFaint ? " faint" : ""}`, d });
    }
    for (const { side, hexes, isEarlier } of scene.paths ?? []) {
      appendElement(this.#layers.trails, "polyline", { class: `trail side${side}${isEarlier ? " earlier" : ""}`, points: joinPoints(hexes) });
    }
    for (const { start, end, style } of scene.lines ?? []) {
      appendElement(this.#layers.trails, "polyline", { class: `fire-line ${style}`, points: joinPoints([start, end]) });
    }
    scene.ordnance?.forEach((group) => this.#drawOrdnance(group));
    this.#drawShips();
    scene.ghosts?.forEach((ghost) => this.#drawGhost(ghost));
    this.#updateLabels();
  }

  drawCursor(hex) {
    this.#layers.cursor.replaceChildren();
    if (hex) appendElement(this.#layers.cursor, "path", { d: buildHexPath([hex]) });
  }

  // Moves the camera so that `hexes` fill the view.
  frameHexes(hexes, isInstant = false) {
    const points = hexes.map(toPoint);
    const [[x, width], [y, height]] = [0, 1].map((axis) => {
      const [low, high] = [Math.min, Math.max].map((reduce) => reduce(...points.map((point) => point[axis])));
      return [(low + high) / 2, high - low + 2 * HEX_WIDTH];
    });
    const scales = [width, height].map((length, axis) => length / Math.max(100, this.#size[axis] - 2 * FRAME_MARGIN_PX));
    this.#moveCamera({ x, y, scale: Math.max(MIN_FRAMED_UNITS_PER_PIXEL, ...scales) }, isInstant);
  }

  // Centers `hex` at the current zoom, unless it is in view.
  revealHex(hex) {
    const [x, y] = toPoint(hex);
    if (!this.isInView(hex)) this.#moveCamera({ ...this.#camera, x, y });
  }

  isInView(hex) {
    return this.#toPixels(hex).every((offset, axis) => Math.abs(offset) < this.#size[axis] / 2 - MIN_TOKEN_RADIUS_PX);
  }

  // `offset` is the pixel, from the center of the view, that stays where it is.
  zoomBy(factor, [dx, dy] = [0, 0]) {
    const { x, y, scale } = this.#camera;
    const widest = Math.max(...toPoint(this.corners[1]).map((length, axis) => (1.4 * length) / this.#size[axis]));
    const next = clamp(scale / factor, MIN_UNITS_PER_PIXEL, Math.max(widest, scale));
    this.#moveCamera({ x: x + dx * (scale - next), y: y + dy * (scale - next), scale: next }, true);
    this.#listener.onPan?.();
  }

  // Plays `events`, which led to the current scene. Consecutive moves play at once, and shots in turn.
  animateEvents(events) {
    if (prefersReducedMotion()) return;
    const isShot = ({ type }) => type === "shot" || type === "strike";
    const interval = Math.min(MAX_SHOT_INTERVAL_MS, MAX_VOLLEYS_MS / events.filter(isShot).length);
    const [moves, positions] = [new Map(), new Map()];
    let [start, end, movingSide, floatCount] = [0, 0, null, 0];
    for (const event of events) {
      const ship = this.#scene.ships[event.ship];
      const at = positions.get(event.ship) ?? ship?.at;
      if (event.type === "move") {
        if (movingSide !== ship.side || moves.get(event.ship)?.at(-1).start === start) [start, movingSide] = [end, ship.side];
        moves.set(event.ship, [...(moves.get(event.ship) ?? []), { start, event }]);
        positions.set(event.ship, event.path.at(-1) ?? event.start);
        end = start + MOVE_MS;
      } else if (isShot(event)) {
        this.#animateShot(event, end);
        positions.set(event.target, positions.get(event.target) ?? this.#scene.ships[event.target].at);
        [end, movingSide] = [end + interval, null];
      } else if (event.type === "damage") {
        this.#animateText(at, event.damage ? `−${event.damage}` : event.effect, "loss", end, floatCount++);
      } else if (event.type === "repair" && event.mended) {
        this.#animateText(at, `+${event.mended} ${event.what}`, "gain", end, floatCount++);
      } else if (event.type === "out") {
        this.#animateElimination(ship, event.fate, end);
      }
    }
    for (const [index, list] of moves) this.#animateMoves(this.#counters.get(index), list);
    // What is drawn for the next decision would give away the end of the animation.
    for (const name of end ? ["zones", "plans", "trails"] : []) this.#layers[name].animate({ opacity: [0, 1] }, { delay: Math.min(end, MOVE_MS), duration: 200, fill: "backwards" });
    for (const animation of this.#svg.getAnimations({ subtree: true })) animation.playbackRate = Math.max(1, end / MAX_ANIMATION_MS);
  }

  finishAnimations() {
    for (const animation of this.#svg.getAnimations({ subtree: true })) animation.finish();
    this.#layers.effects.replaceChildren();
  }

  // Drawing

  #drawBoard() {
    const { columns, rows, planets } = this.#board;
    // A pattern inside the outline of the board paints several times faster than a path of every hex.
    const pattern = appendElement(this.#svg, "pattern", { id: "hexes", patternUnits: "userSpaceOnUse", width: HEX_WIDTH, height: 3 * HEX_RADIUS });
    appendElement(pattern, "path", { class: "grid", d: buildHexPath([[0, 0], [1, 0], [0, 1], [-1, 2], [0, 2]]) });
    const listCorners = (column, r, corners) => {
      const [x, y] = toPoint([column - (r >> 1), r]);
      return corners.map((corner) => [x + HEX_RADIUS * Math.sin((corner * Math.PI) / 3), y - HEX_RADIUS * Math.cos((corner * Math.PI) / 3)]);
    };
    const listEdge = (length, list) => Array.from({ length }, (_, index) => list(index)).flat();
    const outline = [
      ...listEdge(columns, (column) => listCorners(column, 0, [5, 0])),
      ...listEdge(rows, (r) => listCorners(columns - 1, r, [1, 2])),
      ...listEdge(columns, (index) => listCorners(columns - 1 - index, rows - 1, [2, 3])),
      ...listEdge(rows, (index) => listCorners(0, rows - 1 - index, [4, 5])),
    ];
    appendElement(this.#svg, "polygon", { class: "space", points: outline.join(" ") });
    appendElement(this.#svg, "polygon", { points: outline.join(" "), fill: "url(#hexes)" });
    for (const [cx, cy] of planets.map(toPoint)) {
      appendElement(this.#svg, "circle", { class: "atmosphere", cx, cy, r: 1.15 * HEX_RADIUS });
      appendElement(appendElement(this.#svg, "circle", { class: "planet", cx, cy, r: 0.86 * HEX_RADIUS }), "title", {}, "Planet");
      appendElement(this.#svg, "path", { class: "night", d: `M${cx + 6},${cy - 16}a17.2,17.2 0 1 1 -20,26a21,21 0 0 0 20,-26` });
    }
  }

  #isOnBoard([q, r]) {
    const column = q + (r >> 1);
    return r >= 0 && r < this.#board.rows && column >= 0 && column < this.#board.columns;
  }

  #drawOrdnance({ side, at, name, count, isMine, isActive }) {
    const marker = this.#appendMarker(this.#layers.ordnance, at, `marker side${side}${isActive ? " active" : ""}`);
    const mine = "M-4,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0M-7,0H7M0,-7V7M-5,-5L5,5M-5,5L5,-5";
    appendElement(appendElement(marker, "path", { d: isMine ? mine : "M0,-8L5,0L0,8L-5,0z" }), "title", {}, `${count} × ${name}`);
    if (count > 1) appendElement(marker, "text", { x: 10, y: 10 }, count);
  }

  // Returns a group at `hex` that keeps a legible size at any zoom.
  #appendMarker(layer, hex, className) {
    return appendElement(appendElement(layer, "g", { class: className, style: `transform: ${translateTo(hex)}` }), "g", { class: "token" });
  }

  #drawShips() {
    const { ships, selected } = this.#scene;
    const stacks = new Map();
    this.#counters.clear();
    for (const ship of ships.filter(({ fate, aboard }) => fate && fate !== "escaped" && aboard == null)) {
      const wreck = this.#appendMarker(this.#layers.counters, ship.at, `wreck side${ship.side}`);
      appendElement(appendElement(wreck, "path", { d: "M-6,-6L6,6M-6,6L6,-6" }), "title", {}, `${ship.name}, ${ship.fate}`);
      this.#counters.set(ship.index, wreck.parentNode);
    }
    for (const ship of ships.filter(({ fate, aboard }) => !fate && aboard == null)) {
      const key = ship.at.slice(0, 2).join();
      stacks.set(key, [...(stacks.get(key) ?? []), ship]);
    }
    const hasSelected = ([, members]) => members.some(({ index }) => index === selected);
    for (const [key, members] of [...stacks].sort((one, other) => hasSelected(one) - hasSelected(other))) {
      const className = members.length > 1 ? `pile${key === this.#openStack ? " open" : ""}` : "";
      const stack = appendElement(this.#layers.counters, "g", { class: className, "data-stack": key });
      const radius = members.length > 1 ? Math.max(20, 6.5 * members.length) : 0;
      if (radius) appendElement(this.#appendMarker(stack, members[0].at, "spread"), "circle", { r: radius + 16 });
      const order = [...members].sort((one, other) => (one.index === selected) - (other.index === selected));
      for (const ship of order) {
        const angle = (2 * Math.PI * members.indexOf(ship)) / members.length + Math.PI;
        const token = this.#drawCounter(stack, ship);
        token.style.cssText = `--dx: ${radius * Math.cos(angle)}px; --dy: ${radius * Math.sin(angle)}px; --closed: ${10 / (radius || 1)}`;
        this.#counters.set(ship.index, token.parentNode);
      }
      if (radius) appendElement(this.#appendMarker(stack, members[0].at, "count"), "text", { y: 34 }, `${members.length} ships`);
    }
  }

  #drawCounter(layer, ship, className = "") {
    const { selected, choosable, targets, ships } = this.#scene;
    const token = this.#appendMarker(layer, ship.at, `counter side${ship.side} ${className}`);
    const isReal = !className;
    if (isReal) token.parentNode.dataset.ship = ship.index;
    if (ship.masked) appendElement(token, "circle", { class: "cloud", r: 21 });
    if (ship.screen) appendElement(token, "circle", { class: "shield", r: 19 });
    if (isReal && ship.index === selected) appendElement(token, "circle", { class: "selection", r: 20 });
    else if (isReal && choosable?.includes(ship.index)) appendElement(token, "circle", { class: "waiting", r: 18 });
    const heading = appendElement(token, "g", { class: "bow", style: `transform: rotate(${60 * ship.facing}deg)` });
    if (!ship.isStation) appendElement(heading, "path", { class: "nose", d: "M24,0L13,6.5L14.5,0L13,-6.5z" });
    appendElement(token, "path", { class: "base", d: TOKEN_SHAPES[ship.side] });
    appendElement(appendElement(token, "g", { class: "bow", style: heading.style.cssText }), "path", { class: "silhouette", d: selectSilhouette(ship) });
    if (!isReal) return token;
    if (ship.hp < ship.maxHp) {
      appendElement(token, "rect", { class: "hull-lost", x: -12, y: 13, width: 24, height: 4 });
      appendElement(token, "rect", { class: "hull-left", x: -12, y: 13, width: (24 * ship.hp) / ship.maxHp, height: 4 });
    }
    if (ship.faults?.length) appendElement(token, "text", { class: "fault", x: 0, y: -14 }, "!");
    this.#drawBadge(token, "number", 60 * ship.facing - 125, ship.index + 1);
    if (ship.speed) this.#drawBadge(token, "speed", 60 * ship.facing + 125, ship.speed);
    const dockedCount = ships.filter(({ aboard, fate }) => aboard === ship.index && !fate).length;
    if (dockedCount) this.#drawBadge(token, "number", 60 * ship.facing + 60, `+${dockedCount}`);
    if (targets && ship.index in targets) {
      appendElement(token, "circle", { class: "reticle", r: 19, pathLength: 8 });
      appendElement(token, "text", { class: "chance", y: -24 }, targets[ship.index]);
    }
    appendElement(token, "text", { class: "label", y: 31 });
    appendElement(token, "title", {}, `${ship.index + 1}. ${ship.name}: HP ${ship.hp} of ${ship.maxHp}, speed ${ship.speed}`);
    return token;
  }

  // `angle` is in degrees, clockwise from the east. It follows the facing, to keep the bow clear.
  #drawBadge(token, className, angle, text) {
    const [x, y] = [Math.cos, Math.sin].map((project) => 14 * project((angle * Math.PI) / 180));
    const [badge, width] = [appendElement(token, "g", { class: `badge ${className}` }), 5 + 5 * String(text).length];
    appendElement(badge, "rect", { x: x - width / 2, y: y - 5, width, height: 10, rx: 5 });
    appendElement(badge, "text", { x, y: y + 3 }, text);
  }

  #drawGhost({ ship: index, at, facing, path, facings }) {
    const ship = this.#scene.ships[index];
    const layer = appendElement(this.#layers.plans, "g", { class: `side${ship.side}` });
    if (path.length) appendElement(layer, "polyline", { class: "route", points: joinPoints(path) });
    const isChanged = measureDistance(at, ship.at) || facing !== ship.facing;
    if (isChanged) this.#drawCounter(layer, { ...ship, at, facing, masked: false, screen: null }, "ghost");
    const handles = this.#appendMarker(layer, at, "handles");
    for (const each of facings.filter((other) => other !== facing)) {
      const handle = appendElement(handles, "g", { "data-facing": each, transform: `rotate(${60 * each})` });
      appendElement(handle, "circle", { cx: 19, r: 7 });
      appendElement(handle, "path", { d: "M24,0L16,4.5L16,-4.5z" });
    }
  }

  // Names each ship whose name would overlap no other counter, and points to the ships out of view.
  #updateLabels() {
    const ships = this.#scene.ships.filter(({ fate, aboard }) => !fate && aboard == null);
    const pixels = new Map(ships.map((ship) => [ship, this.#toPixels(ship.at)]));
    const zoom = this.#tokenZoom / this.#camera.scale;
    this.#layers.pointers.replaceChildren();
    for (const [ship, [x, y]] of pixels) {
      const name = ship.name.length > MAX_LABEL_LENGTH ? `${ship.name.slice(0, MAX_LABEL_LENGTH)}…` : ship.name;
      const width = (name.length + 2) * LABEL_CHARACTER_WIDTH_PX;
      const isCrowded = [...pixels].some(([other, [otherX, otherY]]) => other !== ship && Math.abs(x - otherX) < width && Math.abs(y - otherY) < 50 * zoom);
      const label = this.#counters.get(ship.index).querySelector(".label");
      if (!label.textContent) label.textContent = name;
      label.classList.toggle("crowded", isCrowded && ship.index !== this.#scene.selected);
      if (!this.isInView(ship.at)) this.#drawPointer(ship, x, y);
    }
  }

  #drawPointer(ship, x, y) {
    const share = Math.min(...[x, y].map((offset, axis) => (this.#size[axis] / 2 - 14) / Math.abs(offset)));
    const { x: centerX, y: centerY, scale } = this.#camera;
    const transform = `translate(${centerX + x * share * scale},${centerY + y * share * scale}) scale(${scale}) rotate(${(Math.atan2(y, x) * 180) / Math.PI})`;
    const pointer = appendElement(this.#layers.pointers, "path", { class: `side${ship.side}`, d: "M10,0L-7,9L-3,0L-7,-9z", transform, "data-pointer": ship.index });
    appendElement(pointer, "title", {}, ship.name);
  }

  // Animation

  #animateMoves(counter, moves) {
    if (!counter) return;
    const duration = moves.at(-1).start + MOVE_MS;
    const [positions, headings] = [[], []];
    let angle;
    for (const { start, event } of moves) {
      const first = event.path[0] ?? event.start;
      const entry = [0, 1, 2, 3, 4, 5].find((facing) => !measureDistance(rotateHex([1, 0], facing), [first[0] - event.start[0], first[1] - event.start[1]]));
      [[...event.start, entry ?? event.facing], ...event.path].forEach((step, index) => {
        const offset = Math.min(1, (start + (MOVE_MS * index) / (event.path.length || 1)) / duration);
        // The angle accumulates, so that each turn takes the short way round.
        angle = angle === undefined ? 60 * step[2] : angle + ((((60 * step[2] - angle) % 360) + 540) % 360) - 180;
        positions.push({ offset, transform: translateTo(step) });
        headings.push({ offset, transform: `rotate(${angle}deg)` });
      });
    }
    const holdEnds = (frames) => [{ ...frames[0], offset: 0 }, ...frames, { ...frames.at(-1), offset: 1 }];
    counter.animate(holdEnds(positions), duration);
    for (const bow of counter.querySelectorAll(".bow")) bow.animate(holdEnds(headings), duration);
  }

  // Animates `element`, which is invisible before and removed afterward.
  #playEffect(element, keyframes, delay, duration) {
    element.animate(keyframes, { delay, duration, easing: "ease-out" }).onfinish = () => element.closest(".effects > *")?.remove();
  }

  #animateShot({ ship, at, target_at: end = at, hit }, delay) {
    const className = `beam side${this.#scene.ships[ship].side}${hit ? " hit" : ""}`;
    const beam = appendElement(this.#layers.effects, "polyline", { class: className, points: joinPoints([at, end]), pathLength: 1 });
    this.#playEffect(beam, { strokeDashoffset: [0.6, -1], opacity: [1, 1] }, delay, SHOT_MS);
    if (hit) this.#animateBlast(end, 16, delay + SHOT_MS / 2);
    else this.#animateText(end, "miss", "miss", delay + SHOT_MS / 2, 0);
  }

  #animateBlast(hex, radius, delay) {
    const blast = appendElement(this.#appendMarker(this.#layers.effects, hex, "blast"), "circle", { r: radius });
    this.#playEffect(blast, { transform: ["scale(0.2)", "scale(1.5)"], opacity: [1, 0] }, delay, SHOT_MS + 8 * radius);
  }

  #animateText(hex, text, className, delay, index) {
    const label = appendElement(this.#appendMarker(this.#layers.effects, hex, className), "text", { x: 14 * ((index % 3) - 1), y: -14 }, text);
    this.#playEffect(label, { transform: ["translateY(0)", "translateY(-30px)"], opacity: [1, 1, 0] }, delay, FLOAT_MS);
  }

  // The scene already shows the wreck, so a copy of the counter stands in until the ship is lost.
  #animateElimination(ship, fate, delay) {
    const copy = this.#drawCounter(this.#layers.effects, ship, "lost").parentNode;
    this.#counters.get(ship.index)?.animate({ opacity: [0, 0] }, delay + SHOT_MS);
    this.#counters.set(ship.index, copy);
    this.#playEffect(copy, [{ opacity: 1 }, { opacity: 1, offset: 0.95 }, { opacity: 0 }], 0, delay + SHOT_MS);
    if (fate === "destroyed") this.#animateBlast(ship.at, 40, delay + SHOT_MS / 2);
  }

  // The camera

  get #tokenZoom() {
    return Math.max(1, (MIN_TOKEN_RADIUS_PX * this.#camera.scale) / TOKEN_RADIUS);
  }

  // Returns whether the size has changed.
  #measureSize() {
    const { clientWidth, clientHeight } = this.#svg.parentElement;
    const previous = this.#size;
    if (clientWidth && clientHeight) this.#size = [clientWidth, clientHeight];
    return previous.join() !== this.#size.join();
  }

  #toPixels(hex) {
    const [[x, y], camera] = [toPoint(hex), this.#camera];
    return [(x - camera.x) / camera.scale, (y - camera.y) / camera.scale];
  }

  #setCamera(camera) {
    const { x, y, scale } = (this.#camera = camera);
    const [width, height] = this.#size.map((length) => length * scale);
    this.#svg.setAttribute("viewBox", [x - width / 2, y - height / 2, width, height].join(" "));
    this.#svg.style.setProperty("--zoom", this.#tokenZoom);
    this.#svg.style.setProperty("--pixel", `${scale}px`);
    this.#svg.style.setProperty("--token-pixel", `${scale / this.#tokenZoom}px`);
    this.#updateLabels();
  }

  #moveCamera(target, isInstant = false) {
    cancelAnimationFrame(this.#cameraFrame);
    if (isInstant || prefersReducedMotion()) return this.#setCamera(target);
    const [origin, startTime] = [this.#camera, performance.now()];
    const drawFrame = (time) => {
      const share = 1 - (1 - clamp((time - startTime) / CAMERA_MS, 0, 1)) ** 3;
      const [x, y, scale] = ["x", "y", "scale"].map((key) => origin[key] + share * (target[key] - origin[key]));
      this.#setCamera({ x, y, scale });
      if (share < 1) this.#cameraFrame = requestAnimationFrame(drawFrame);
    };
    this.#cameraFrame = requestAnimationFrame(drawFrame);
  }

  // Pointers

  #getOffset({ clientX, clientY }) {
    const { left, top, width, height } = this.#svg.getBoundingClientRect();
    return [clientX - left - width / 2, clientY - top - height / 2];
  }

  #getHex(event) {
    const [[dx, dy], { x, y, scale }] = [this.#getOffset(event), this.#camera];
    return toHex([x + dx * scale, y + dy * scale]);
  }

  #listenToPointers() {
    const svg = this.#svg;
    svg.onpointerdown = (event) => {
      if (!this.#pointers.size) this.#hasDragged = false;
      if (!event.button) this.#pointers.set(event.pointerId, this.#getOffset(event));
    };
    svg.onpointermove = (event) => (this.#pointers.has(event.pointerId) && event.buttons ? this.#dragPointer(event) : this.#listener.onHover?.(this.#getHex(event)));
    svg.onpointerup = svg.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    svg.onpointerleave = (event) => (this.#pointers.delete(event.pointerId), this.#listener.onHover?.(null));
    svg.onclick = (event) => this.#hasDragged || this.#pickAt(event);
    svg.addEventListener("wheel", (event) => (event.preventDefault(), this.zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) / 400), this.#getOffset(event))), { passive: false });
  }

  // One pointer pans, and two also zoom.
  #dragPointer(event) {
    const [previous, current] = [this.#pointers.get(event.pointerId), this.#getOffset(event)];
    const measureGap = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
    if (!this.#hasDragged && measureGap(previous, current) < DRAG_THRESHOLD_PX) return;
    this.#hasDragged = true;
    this.#svg.setPointerCapture(event.pointerId);
    const other = [...this.#pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.#pointers.set(event.pointerId, current);
    if (other) return this.zoomBy(measureGap(current, other) / (measureGap(previous, other) || 1), other);
    const { x, y, scale } = this.#camera;
    this.#moveCamera({ x: x - (current[0] - previous[0]) * scale, y: y - (current[1] - previous[1]) * scale, scale }, true);
    this.#listener.onPan?.();
  }

  #pickAt(event) {
    const find = (name) => event.target.closest(`[data-${name}]`)?.dataset[name];
    const toIndex = (text) => (text === undefined ? null : Number(text));
    if (find("pointer")) return this.revealHex(this.#scene.ships[find("pointer")].at), this.#listener.onPan?.();
    const pile = event.target.closest(".pile");
    // A mouse opens a stack by hovering. A touch opens it first, and then picks from it.
    const isOpening = pile && !pile.matches(".open") && event.pointerType === "touch";
    this.#svg.querySelector(".pile.open")?.classList.remove("open");
    this.#openStack = isOpening ? find("stack") : null;
    if (isOpening) return pile.classList.add("open");
    const ship = toIndex(find("ship"));
    this.#listener.onPick?.({ hex: ship === null ? this.#getHex(event) : this.#scene.ships[ship].at.slice(0, 2), ship, facing: toIndex(find("facing")) });
  }
}
