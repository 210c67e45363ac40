// Shows times, and takes typed ones, in the viewer's own zone.

const format = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function localise() {
  for (const time of document.querySelectorAll("time[data-local]")) {
    write(time, format.format(new Date(time.dateTime)));
  }
  for (const hint of document.querySelectorAll("[data-zone]")) {
    write(hint, `In your time zone, ${format.resolvedOptions().timeZone}.`);
  }
}

localise();
// A page that refreshes itself gets its times in UTC again.
new MutationObserver(localise).observe(document.body, { childList: true, subtree: true });

document.addEventListener("submit", ({ target: form }) => {
  for (const offset of form.querySelectorAll("[data-offset-of]")) {
    // The offset is that of the typed day, which summer time may make another than today's.
    const minutes = -new Date(form.elements[offset.dataset.offsetOf].value).getTimezoneOffset();
    if (Number.isNaN(minutes)) continue;
    const size = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
    offset.value = (minutes < 0 ? "-" : "+") + size;
  }
});

// The box in a table's heading ticks all of its rows.
for (const all of document.querySelectorAll("[data-tick-all]")) {
  all.hidden = false;
  all.addEventListener("change", () => {
    for (const box of all.closest("table").querySelectorAll("tbody [type=checkbox]")) {
      box.checked = all.checked;
    }
  });
}
