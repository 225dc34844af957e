// Shows a term's definition on hover or focus, in one element that stays inside the window.
const MARGIN_PX = 8;
const tooltip = document.getElementById("tooltip");
let anchor;

function showTooltip({ target }) {
  anchor?.removeAttribute("aria-describedby");
  anchor = target.closest?.("[data-tooltip]");
  tooltip.hidden = !anchor;
  if (!anchor) return;
  anchor.setAttribute("aria-describedby", tooltip.id);
  tooltip.textContent = anchor.dataset.tooltip;
  const { left, bottom } = anchor.getBoundingClientRect();
  tooltip.style.left = `${Math.max(MARGIN_PX, Math.min(left, innerWidth - tooltip.offsetWidth - MARGIN_PX))}px`;
  tooltip.style.top = `${Math.min(bottom + MARGIN_PX, innerHeight - tooltip.offsetHeight - MARGIN_PX)}px`;
}

document.addEventListener("mouseover", showTooltip);
document.addEventListener("focusin", showTooltip);
document.addEventListener("keydown", ({ key }) => key === "Escape" && (tooltip.hidden = true));
