// Confirms a typed label when the focus leaves its menu. Streamlit discards it unless Enter is pressed.

function confirmTypedLabel(event) {
  const input = window.coterieTypedLabel;
  const isLeaving = event.type === "keydown" ? event.key === "Tab" : !event.target.closest?.('[role="listbox"]');
  if (!input || !isLeaving || event.target === input && event.type !== "keydown") return;
  window.coterieTypedLabel = null;
  if (document.activeElement === input && input.value.trim()) {
    input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", code: "Enter", bubbles: true }));
  }
}

export default function () {
  if (window.coterieTypedLabel !== undefined) return;
  window.coterieTypedLabel = null;
  const trackInput = ({ target }) => (window.coterieTypedLabel = target.closest(".st-key-label-round") && target);
  document.addEventListener("input", trackInput, true);
  document.addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && (window.coterieTypedLabel = null));
  for (const type of ["keydown", "pointerdown"]) document.addEventListener(type, confirmTypedLabel, true);
}
