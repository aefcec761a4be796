// What every page gains from a script. Links and forms work without it.

const byID = (id) => document.getElementById(id);

// Makes the element `old` like `fresh`, and keeps the nodes that stay, with their focus and scroll.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE || old.nodeName !== fresh.nodeName || old.id !== fresh.id) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const before = [...old.childNodes];
  const after = [...fresh.childNodes];
  after.forEach((node, i) => (before[i] ? morph(before[i], node) : old.append(node)));
  before.slice(after.length).forEach((node) => node.remove());
}

function update(live, page) {
  // Text that someone is copying stays as it is.
  if (!getSelection().isCollapsed && live.contains(getSelection().anchorNode)) return;
  const focused = document.activeElement;
  const { top } = focused.getBoundingClientRect();
  const inView = live.contains(focused) && scrollY > 0 && top > 0 && top < innerHeight;
  const [row, text] = [focused.closest("[id]")?.id, focused.textContent];
  const place = row ? [...byID(row).querySelectorAll("a")].indexOf(focused) : -1;
  morph(live, page.getElementById("live"));
  document.title = page.title;
  if (!focused.isConnected) {
    // Its row has moved, or gone.
    const links = [...(byID(row)?.querySelectorAll("a") ?? [])];
    (links.find((link) => link.textContent === text) ?? links[place] ?? byID(row))?.focus({ preventScroll: true });
  }
  if (inView && live.contains(document.activeElement)) scrollBy(0, document.activeElement.getBoundingClientRect().top - top);
}

function keepFresh(live, stale) {
  let timer;
  let shown = new Date();
  const refresh = () => {
    clearTimeout(timer);
    const request = new XMLHttpRequest();
    request.open("GET", location.href);
    request.setRequestHeader("X-Requested-With", "refresh");
    request.responseType = "document";
    request.timeout = 20_000;
    request.onloadend = () => {
      // A hidden tab still shows the number of alerts in its title.
      clearTimeout(timer);
      timer = setTimeout(refresh, document.hidden ? 60_000 : 5_000);
      if (request.status === 401) return location.reload();
      stale.hidden = Boolean(request.response?.getElementById("live"));
      if (stale.hidden) {
        shown = new Date();
        update(live, request.response);
      } else {
        const cause = request.response?.getElementById("problem")?.textContent ?? "The server does not answer.";
        stale.textContent = `${cause} These figures are from ${shown.toLocaleString()}.`;
      }
    };
    request.send();
  };
  timer = setTimeout(refresh, 5_000);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}

function countPicks(all, label) {
  const boxes = [...all.form.querySelectorAll("[name=pick]")];
  const show = () => {
    const picked = boxes.filter((box) => box.checked).length;
    label.textContent = picked ? `${picked} checked` : label.dataset.none;
    all.checked = picked === boxes.length;
    all.indeterminate = picked > 0 && !all.checked;
    for (const button of all.form.querySelectorAll("[data-needs-pick]")) button.disabled = !picked;
  };
  all.hidden = false;
  all.onchange = () => boxes.forEach((box) => (box.checked = all.checked));
  all.form.addEventListener("change", show);
  addEventListener("pageshow", show);
  show();
}

if (byID("live")) keepFresh(byID("live"), byID("stale"));
if (byID("pick-all")) countPicks(byID("pick-all"), byID("picked"));
// A second click would replay the files a second time.
byID("confirm")?.addEventListener("submit", ({ target }) => {
  for (const button of target.querySelectorAll("button")) button.disabled = true;
});
