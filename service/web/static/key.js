// The API key. It is asked for when the server first wants one, and lasts as long as the tab.

const STORED_AS = "centroidal-key";
const dialog = document.getElementById("key-dialog");
const forget = document.getElementById("forget-key");
let asking = null;

export const storedKey = () => sessionStorage.getItem(STORED_AS);

/** Resolves to whether a key was given. Requests that are refused together share one question. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const form = dialog.querySelector("form");
    document.getElementById("key-refused").hidden = !storedKey();
    keep(null);
    dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) keep(form.elements.key.value.trim());
      form.reset();
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}

function keep(key) {
  if (key) sessionStorage.setItem(STORED_AS, key);
  else sessionStorage.removeItem(STORED_AS);
  forget.hidden = !key;
}

forget.hidden = !storedKey();
forget.addEventListener("click", () => {
  keep(null);
  location.replace(location.pathname);
});
