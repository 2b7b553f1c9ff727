// The front page's search. Its state is in the URL, as ?q=words&in=pack.
(() => {
  const find = (selector) => document.querySelector(selector);
  const findAll = (selector) => [...document.querySelectorAll(selector)];
  const FIRST_SHOWN = 48;
  const memoryKey = `search ${find(".brand").href.split("?")[0]}`;

  // The ranking is that of release/ranking.py, and a test holds the two to one order.
  const fold = (text) => text.toLowerCase().toUpperCase().replace(/[\s\-_/,:;()"'`]/g, " ");

  function termOf(word) {
    const letters = [...fold(word)];
    const kept = Math.max(4, Math.ceil((letters.length * 2) / 3));
    const whole = letters.join("");
    return { whole, stem: whole.includes(" ") ? whole : letters.slice(0, kept).join("") };
  }

  function closeness({ whole, stem }, text) {
    if (text.includes(` ${whole}`)) return 3;
    if (text.includes(` ${stem}`)) return 2;
    return text.includes(whole) ? 1 : 0;
  }

  function strength(term, { name, description }) {
    if (name === ` ${term.whole} `) return 40;
    const nameWeight = 1 + Math.floor(6 / (name.split(" ").length - 2));
    return closeness(term, name) * nameWeight + closeness(term, description);
  }

  function rank(query, items) {
    const words = query.split(/\s+/).filter(Boolean);
    if (!words.length) return items;
    const scores = new Map();
    for (const term of words.map(termOf)) {
      const found = items.map((item) => [item, strength(term, item)]).filter(([, points]) => points);
      const rarity = Math.floor(items.length / found.length).toString(2).length;
      for (const [item, points] of found) scores.set(item, (scores.get(item) ?? 0) + points * rarity);
    }
    return items.filter((item) => scores.has(item)).sort((a, b) => scores.get(b) - scores.get(a));
  }

  function itemOf(element, name, description) {
    return { element, name: ` ${fold(name)} `, description: ` ${fold(description)} ` };
  }

  // Browsers throw when the visitor has blocked storage. The URL still holds the search.
  function withStorage(use) {
    try {
      return use(sessionStorage);
    } catch {
      return null;
    }
  }

  function withSearch(address, state) {
    const url = new URL(address);
    url.searchParams.delete("q");
    url.searchParams.delete("in");
    for (const [key, value] of state) url.searchParams.append(key, value);
    return url;
  }

  // The filters are one tab stop, and the arrow keys move among them.
  function setUpArrowKeys(buttons) {
    const makeStop = (stop) => buttons.forEach((button) => (button.tabIndex = button === stop ? 0 : -1));
    buttons.forEach((button, at) => {
      const targets = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: -1 };
      button.addEventListener("focus", () => makeStop(button));
      button.addEventListener("keydown", (event) => {
        if (!(event.key in targets) || event.altKey || event.metaKey) return;
        event.preventDefault();
        buttons.at(targets[event.key] % buttons.length).focus();
      });
    });
    makeStop(buttons[0]);
  }

  function setUpFinder(search) {
    const cards = findAll(".card").map((card) => ({
      ...itemOf(card, card.querySelector("h3").textContent, card.querySelector("p").textContent),
      packs: card.dataset.packs.split(" "),
    }));
    const retired = findAll("#retired li").map((row) => itemOf(row, row.dataset.name, ""));
    const filters = findAll(".filters button");
    const isPressed = (button) => button.getAttribute("aria-pressed") === "true";
    const chosenPacks = () => filters.filter(isPressed).map((button) => button.dataset.pack);
    let limit = FIRST_SHOWN;
    let shown = cards;

    function show() {
      const packs = chosenPacks();
      const isInPack = (card) => !packs.length || packs.some((pack) => card.packs.includes(pack));
      const matches = rank(search.value, cards).filter(isInPack);
      for (const card of shown) card.element.hidden = true;
      shown = matches.slice(0, limit);
      for (const card of shown) card.element.hidden = false;
      // Moved, not only styled, so that Tab and screen readers follow the ranking.
      find(".cards").prepend(...shown.map((card) => card.element));
      const words = search.value.split(/\s+/).filter(Boolean).map(fold);
      const isSought = (old) => words.length > 0 && words.every((word) => old.name.includes(word));
      for (const old of retired) old.element.hidden = !isSought(old);
      find("#retired").hidden = !retired.some(isSought);
      find("#matches").textContent = matches.length < cards.length ? `${matches.length} of ${cards.length}` : "";
      find("#nothing").hidden = matches.length > 0 || retired.some(isSought);
      find("#more").hidden = matches.length <= limit;
      find("#more").textContent = `Show all ${matches.length} skills`;
    }

    function remember() {
      const state = new URLSearchParams(search.value ? { q: search.value } : {});
      for (const pack of chosenPacks()) state.append("in", pack);
      withStorage((storage) => storage.setItem(memoryKey, state));
      return state;
    }

    function change() {
      show();
      const url = withSearch(location.href, remember());
      url.hash = "skills";
      history.replaceState(history.state, "", url);
    }

    function openFirst() {
      const sought = ` ${fold(search.value.trim())} `;
      const first = retired.find((old) => old.name === sought) ?? shown[0] ?? retired.find((old) => !old.element.hidden);
      first?.element.querySelector("a").click();
    }

    search.addEventListener("input", change);
    search.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing) openFirst();
    });
    const asked = new URLSearchParams(location.search);
    search.value = asked.get("q") ?? "";
    for (const button of filters) {
      button.setAttribute("aria-pressed", asked.getAll("in").includes(button.dataset.pack));
      button.addEventListener("click", () => {
        button.setAttribute("aria-pressed", !isPressed(button));
        change();
      });
    }
    find("#more").addEventListener("click", () => {
      const last = shown.at(-1);
      limit = Infinity;
      show();
      last.element.querySelector("a").focus({ preventScroll: true });
    });
    addEventListener("keydown", (event) => {
      if (event.key === "/" && !event.target.matches("input, select")) {
        event.preventDefault();
        search.focus();
      }
    });
    addEventListener("pageshow", remember);
    setUpArrowKeys(filters);
    find(".finder").hidden = false;
    show();
    const pressed = filters.find(isPressed);
    pressed?.parentElement.scrollTo(pressed.offsetLeft - 4, pressed.offsetTop - 4);
  }

  function leadBackToTheSearch() {
    const state = new URLSearchParams(withStorage((storage) => storage.getItem(memoryKey)) ?? "");
    for (const link of findAll('a[href*="index.html"][href$="#skills"]')) link.href = withSearch(link.href, state);
  }

  if (find(".finder")) setUpFinder(find("#search"));
  else leadBackToTheSearch();
})();
