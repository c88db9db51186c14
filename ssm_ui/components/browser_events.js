// Document-wide event handlers. Streamlit serves a download, and leaves a page, without waiting
// for the field that the click blurs. So such a click is held, the field is committed together
// with a numbered request, and the click is replayed when browser_events.py acknowledges that.
const DOWNLOAD = ".stDownloadButton button";
const LINK = ["stTopNavLink", "stTopNavDropdownLink", "stSidebarNavLink", "stPageLink-NavLink"]
  .map((id) => `[data-testid=${id}]`)
  .join();
const IN_FLIGHT_MILLISECONDS = 1000; // an older interaction has reached the server

const hasModifier = (event) => event.button || event.ctrlKey || event.metaKey || event.shiftKey;

function installHandlers(bridge) {
  let editedField = null;
  let lastInteractionTime = -Infinity;
  let addsHistoryEntry = false;
  let nextPage = null; // between a click on a link and the change of the path
  let isReplaying = false;
  let observer = null;
  const listen = (type, handler) => addEventListener(type, handler, { capture: true });

  function findHeldControl(event) {
    if (isReplaying || hasModifier(event)) return;
    const hasPendingInput =
      editedField === document.activeElement ||
      event.timeStamp - lastInteractionTime < IN_FLIGHT_MILLISECONDS;
    return event.target.closest?.(hasPendingInput ? `${DOWNLOAD},${LINK}` : DOWNLOAD);
  }

  // Return a function that finds `control`, or its replacement after a rerun.
  function trackControl(control) {
    const findTwins = () =>
      [...document.querySelectorAll(`${DOWNLOAD},${LINK}`)].filter(
        (other) => other.textContent === control.textContent,
      );
    const index = findTwins().indexOf(control);
    return () => (control.isConnected ? control : findTwins()[index]);
  }

  function cancelClick() {
    observer?.disconnect();
    document.body.style.cursor = "";
  }

  function replayClick(control) {
    cancelClick();
    isReplaying = true;
    control?.click();
    isReplaying = false;
  }

  listen("mousedown", (event) => findHeldControl(event) && event.preventDefault());
  listen("click", (event) => {
    const control = findHeldControl(event);
    if (!control) return recordNavigation(event);
    event.preventDefault();
    event.stopImmediatePropagation();
    // A download needs the new page; a link only needs the server to have the input.
    const request = Date.now();
    const marker = `[data-${control.matches(DOWNLOAD) ? "rendered" : "received"}="${request}"]`;
    const findControl = trackControl(control);
    cancelClick();
    observer = new MutationObserver(
      () => document.querySelector(marker) && replayClick(findControl()),
    );
    observer.observe(document.body, { childList: true, subtree: true });
    document.body.style.cursor = "progress";
    editedField?.blur();
    bridge.setStateValue("request", request);
  });

  function recordNavigation(event) {
    const link = !hasModifier(event) && event.target.closest?.(LINK);
    if (link) nextPage = link.pathname === location.pathname ? null : {};
  }

  // Streamlit adds a history entry for every write to the URL. Keep only those of a selection,
  // so that Back does not step through keystrokes or through a page's initial parameters.
  // It also applies a write that precedes the change of the path to the previous page's entry.
  const pushState = history.pushState.bind(history);
  history.pushState = (state, title, target) => {
    const url = new URL(target, location);
    if (url.pathname !== location.pathname) {
      url.search = nextPage?.search ?? url.search;
      nextPage = null;
      cancelClick();
      pushState(state, title, url);
    } else if (nextPage) nextPage.search = url.search;
    else if (addsHistoryEntry) pushState(state, title, url);
    else history.replaceState(state, title, url);
    addsHistoryEntry = false;
  };

  function recordInteraction(event) {
    addsHistoryEntry = !event.target.closest?.(`${DOWNLOAD},${LINK}`);
    if (addsHistoryEntry) lastInteractionTime = event.timeStamp;
  }

  listen("pointerdown", recordInteraction);
  listen("pointerup", recordInteraction);
  listen("keydown", (event) => event.key === "Enter" && recordInteraction(event));
  listen("input", (event) => {
    if (!event.inputType) return; // not a text field
    [editedField, lastInteractionTime] = [event.target, event.timeStamp];
    addsHistoryEntry = false;
  });
  listen("popstate", () => {
    cancelClick();
    nextPage = null;
    addsHistoryEntry = false;
    editedField?.blur();
  });

  // Enter submits a container with a key `form_...`: `st.form` loses its input on a tab switch.
  listen("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("input")) return;
    const button = event.target.closest("[class*=st-key-form_]")?.querySelector(".stButton button");
    if (button) setTimeout(() => button.click()); // after the field commits
  });

  // A multiselect discards typed text on blur. One with a key `tags_...` adds it, as Enter does.
  function commitTypedTag(event) {
    const field = document.activeElement;
    if (!field?.matches("[class*=st-key-tags_] input") || !field.value.trim()) return;
    const isLeaving =
      event.type === "keydown"
        ? event.key === "Tab"
        : !event.target.closest?.("[class*=st-key-tags_], [role=listbox]");
    if (isLeaving) field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
  }

  listen("pointerdown", commitTypedTag);
  listen("keydown", commitTypedTag);

  listen("beforeinput", (event) => {
    if (!event.data || event.data.length < 2 ** 16) return;
    const texts = [...document.querySelectorAll("input, textarea")].map((field) => field.value);
    const { value, selectionStart, selectionEnd } = event.target;
    const replacedBytes = new Blob([value.slice(selectionStart, selectionEnd)]).size;
    if (new Blob([event.data, ...texts]).size - replacedBytes <= bridge.data.maxTextBytes) return;
    event.preventDefault();
    bridge.setTriggerValue("oversized", true);
  });
}

export default function (component) {
  if (!window.browserEventsBridge) installHandlers((window.browserEventsBridge = {}));
  Object.assign(window.browserEventsBridge, component);
}
