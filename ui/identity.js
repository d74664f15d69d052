// Remembers the owner for this origin, and the project for this tab.

const OWNER_ITEM = "coterie owner";
const PROJECT_ITEM = "coterie project";
const IDLE_ITEM = "coterie idle";
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

// Chosen here, so that two tabs which first open at the same moment agree on it.
function getOwnerKey() {
  if (!localStorage.getItem(OWNER_ITEM)) {
    const bytes = String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32)));
    localStorage.setItem(OWNER_ITEM, btoa(bytes).replaceAll("+", "-").replaceAll("/", "_").replace("=", ""));
  }
  return localStorage.getItem(OWNER_ITEM);
}

// An open tab would keep its table and its last results on the server.
function pauseTab() {
  sessionStorage.setItem(IDLE_ITEM, "true");
  location.reload();
}

export default function ({ data, setStateValue }) {
  if (!data.key) {
    const [project, idle] = [PROJECT_ITEM, IDLE_ITEM].map((item) => sessionStorage.getItem(item));
    if (window.coterieNonce !== data.nonce) setStateValue("reply", { nonce: data.nonce, key: getOwnerKey(), project, idle });
    window.coterieNonce = data.nonce;
    return;
  }
  localStorage.setItem(OWNER_ITEM, data.key);
  sessionStorage.setItem(PROJECT_ITEM, data.project ?? "");
  sessionStorage.removeItem(IDLE_ITEM);
  clearTimeout(window.coterieIdleTimer);
  window.coterieIdleTimer = setTimeout(pauseTab, Math.min(1000 * data.idleSeconds, MAX_TIMEOUT_MS));
}
