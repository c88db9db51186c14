// Render the table, and report the `data-row` of a row on click or Enter.
export default function ({ data: html, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".root");
  const openRow = (event) => {
    const row = event.target.closest("[data-row]");
    if (!row || getSelection().toString()) return;
    setTriggerValue("row", row.dataset.row);
    // On a phone the open pair replaces the table (see page.css), whose top may be out of view.
    if (innerWidth <= 640) document.querySelector(".st-key-errors_summary").scrollIntoView();
  };
  root.onclick = openRow;
  root.onkeydown = (event) => event.key === "Enter" && openRow(event);
  if (root.renderedHtml === html) return;

  const focusedRow = root.querySelector("tr:focus")?.dataset.row;
  root.innerHTML = root.renderedHtml = html;
  root.querySelector(`[data-row="${focusedRow}"]`)?.focus({ preventScroll: true });

  // Scroll the open row into view below the sticky header, or else scroll to the top.
  const row = root.querySelector("[aria-current=true]");
  const maxScroll = row ? row.offsetTop - 40 : 0;
  const minScroll = row ? row.offsetTop + row.offsetHeight - root.clientHeight : 0;
  root.scrollTop = Math.min(maxScroll, Math.max(minScroll, root.scrollTop));
}
