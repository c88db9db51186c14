// The labelling card. The server sends the next pairs in advance, so a decision shows the next one
// without a round trip. Each action is an event with an increasing `id`, which is sent again until
// the server acknowledges it. The view is the server's state with the pending events applied.
const ACTIONS_BY_KEY = { m: "match", n: "no_match", s: "skip", u: "undo", backspace: "undo" };
const DECISIONS = ["match", "no_match", "skip"];
const TEXT_FIELD = "textarea, input:not([type=checkbox], [type=radio], [type=file])";
const VISIBLE_HISTORY_LENGTH = 3;

function computeView({ data, pending }) {
  let upcoming = [...data.upcoming];
  const history = [...data.history];
  const counts = { ...data.counts };
  for (const { action, pair } of pending) {
    if (action === "undo" && history.length) {
      const undone = history.pop();
      upcoming.unshift(undone.pair);
      counts[undone.action] -= 1;
      counts.remaining += 1;
    } else if (pair) {
      upcoming = upcoming.filter(({ key }) => key !== pair.key);
      history.push({ action, pair });
      counts[action] += 1;
      counts.remaining -= 1;
    }
  }
  return { pair: upcoming[0], history, counts };
}

const formatMessage = (message, values) => message.replace(/{(\w+)}/g, (_, name) => values[name]);

function createHistoryItem({ action, pair }, texts) {
  const title = document.createElement("b");
  const previous = pair.previous ?? action;
  const isChanged = action !== "skip" && previous !== action;
  const decision = action === "skip" ? texts.skipped : texts[action];
  title.textContent = isChanged ? formatMessage(texts.changed, { decision }) : decision;
  title.dataset.action = action;
  const item = document.createElement("li");
  item.append(title, pair.text);
  return item;
}

function renderCard(card, state) {
  const { pair, history, counts } = computeView(state);
  const select = (selector) => card.querySelector(selector);
  const { texts, language } = state.data;
  const labelledCount = counts.match + counts.no_match;
  const numbers = { ...counts, labelled: labelledCount, remaining: Math.max(counts.remaining, 0) };
  for (const name in numbers) numbers[name] = numbers[name].toLocaleString(language);
  select(".counts").textContent = formatMessage(texts.counts, numbers);
  select("progress").ariaLabel = texts.progress;
  select(".history").ariaLabel = texts.history;
  select("progress").max = labelledCount + counts.skip + counts.remaining || 1;
  select("progress").value = labelledCount + counts.skip;
  const isSaving = state.pending.some(({ action }) => action !== "refresh");
  const idleStatus = state.data.hasFailed ? texts.not_saved : history.length ? texts.saved : "";
  select(".status").textContent = isSaving ? texts.saving : idleStatus;
  select(".notice").textContent = state.data.notice;
  const html = pair?.html ?? (counts.remaining > 0 ? texts.selecting : state.data.emptyHtml);
  if (html !== state.renderedHtml) select(".pair").innerHTML = state.renderedHtml = html;
  for (const button of card.querySelectorAll("button")) {
    button.firstChild.textContent = texts[button.dataset.action];
    button.disabled = button.dataset.action === "undo" ? !history.length : !pair;
  }
  const latest = history.slice(-VISIBLE_HISTORY_LENGTH).reverse();
  select(".history").replaceChildren(...latest.map((item) => createHistoryItem(item, texts)));
}

function sendEvents({ data, pending, setStateValue }) {
  const events = pending.map(({ id, action, pair }) => ({ id, action, key: pair?.key }));
  setStateValue("batch", { session: data.session, events });
}

function performAction(card, state, action) {
  const { pair, history } = computeView(state);
  const isDecision = DECISIONS.includes(action);
  if (isDecision ? !pair : action === "undo" && !history.length) return;
  state.lastId = Math.max(state.lastId, state.data.acknowledgedId) + 1;
  state.pending.push({ id: state.lastId, action, pair: isDecision ? pair : undefined });
  renderCard(card, state);
  sendEvents(state);
}

function addListeners(card, state, signal) {
  const listen = (target, type, handler) => target.addEventListener(type, handler, { signal });
  listen(card, "click", ({ target }) => {
    const button = target.closest("button");
    if (button) performAction(card, state, button.dataset.action);
  });
  listen(window, "keydown", (event) => {
    const action = ACTIONS_BY_KEY[event.key?.toLowerCase()];
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    if (!action || hasModifier || event.repeat || event.target.matches?.(TEXT_FIELD)) return;
    if (!card.checkVisibility()) return;
    event.preventDefault();
    performAction(card, state, action);
  });
  listen(window, "focus", () => performAction(card, state, "refresh")); // another tab's decisions
  listen(window, "beforeunload", (event) => {
    if (state.pending.some(({ action }) => action !== "refresh")) event.preventDefault();
  });
}

export default function ({ data, parentElement, setStateValue }) {
  const card = parentElement.querySelector(".card");
  const state = (card.state ??= { pending: [], lastId: 0 });
  const previous = state.data;
  Object.assign(state, { data, setStateValue });
  state.pending = state.pending.filter(({ id }) => id > data.acknowledgedId);
  card.style.cssText = `--match-colour: ${data.colours[0]}; --no-match-colour: ${data.colours[1]}`;
  renderCard(card, state);
  // After a restart of the server, the session is new and has not seen the pending events.
  if (previous?.session !== data.session && state.pending.length) sendEvents(state);
  // A select box keeps the focus after a selection, and would take the keys as typed text.
  if (previous?.queue !== data.queue) card.focus({ preventScroll: true });

  state.controller?.abort();
  const controller = (state.controller = new AbortController());
  addListeners(card, state, controller.signal);
  return () => state.controller.abort();
}
