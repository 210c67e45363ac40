// Moves the token of a personal link from the address into the form.

function takeToken() {
  if (!location.hash) return;
  const form = document.querySelector("#personal");
  form.hidden = false;
  form.querySelector("[name=link]").value = location.hash.slice(1);
  for (const part of document.querySelectorAll("[data-without-link]")) part.hidden = true;
  form.querySelector("[data-with-link]").hidden = false;
  form.querySelector("button").focus();
  history.replaceState(null, "", location.pathname);
}

takeToken();
addEventListener("hashchange", takeToken);
