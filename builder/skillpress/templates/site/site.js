// Everything here only adds to pages that are already whole without it.
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

// Keeps a line from breaking at a hyphen, or between an option and its value.
function unbroken(text) {
  return text.trim() ? Object.assign(document.createElement("span"), { textContent: text }) : text;
}

function quoted(address) {
  return /^[\w:/.%+-]+$/.test(address) ? address : `'${address.replaceAll("'", "%27")}'`;
}

// Sites may share a host, so the script's own address tells their choices apart.
const SITE = new URL("..", document.currentScript.src);

// A browser may refuse storage. The choices then last as long as the page.
function storedChoices() {
  try {
    return JSON.parse(localStorage.getItem(SITE.pathname));
  } catch {
    return null;
  }
}

function storeChoices(choices) {
  try {
    localStorage.setItem(SITE.pathname, JSON.stringify(choices));
  } catch {}
}

function setUpInstallBox(box) {
  const commands = JSON.parse(byId("commands").textContent);
  const [agent, choice, method, follow, copy] = ["agent", "choice", "method", "follow", "copy"].map(byId);
  const isServed = SITE.protocol.startsWith("http");
  const site = isServed ? SITE.href.slice(0, -1) : box.dataset.site;
  let wanted = {};

  // A choice that this page lacks stays wanted, for the next page that has it.
  function offer(select, values, label = (value) => value) {
    select.replaceChildren(...values.map((value) => new Option(label(value), value)));
    if (values.includes(wanted[select.id])) select.value = wanted[select.id];
  }

  function show() {
    offer(choice, [...choice.options].map((option) => option.value));
    offer(agent, [...new Set([box.dataset.agent, ...Object.keys(AGENTS)])]);
    const ways = commands[choice.value];
    const suitsAgent = (name) =>
      name === "claude" ? agent.value === "claude-code" : agent.value !== "haskell-agent" || !["npx", "site"].includes(name);
    offer(method, Object.keys(METHODS).filter((name) => ways[name] && suitsAgent(name)), (name) => METHODS[name].label);
    const way = ways[method.value] ?? {};
    const versions = { latest: "Follow the latest", exact: "This exact version" };
    offer(follow, Object.keys(versions).filter((name) => way[name]), (name) => versions[name]);
    copy.textContent = "Copy";
    copy.hidden = byId("command").parentElement.hidden = !method.value;
    byId("site-hint").hidden = isServed || !way[follow.value]?.includes("@SITE@") || !box.dataset.siteUnknown;
    if (!method.value) {
      byId("install-hint").textContent = `No method installs this for ${agent.value} from here.`;
      return;
    }
    const [projectRoot, userRoot] = AGENTS[agent.value];
    const fill = (text) =>
      text
        .replaceAll("@AGENT@", agent.value)
        .replaceAll("@ROOT@", projectRoot)
        .replaceAll("@USER_ROOT@", userRoot || projectRoot)
        .replace(/@SITE@(\S*)/g, (_, rest) => quoted(site + rest));
    byId("command").replaceChildren(...fill(way[follow.value]).split(/((?:--\w+ )?\S+)/).map(unbroken));
    byId("install-hint").textContent = fill(METHODS[method.value].hint);
  }

  function restore() {
    wanted = storedChoices() ?? wanted;
    choice.selectedIndex = 0;
    show();
  }

  box.addEventListener("change", ({ target }) => {
    wanted[target.id] = target.value;
    storeChoices(wanted);
    show();
  });
  addEventListener("pageshow", restore);
  copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(byId("command").textContent);
      copy.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages on plain HTTP.
      getSelection().selectAllChildren(byId("command"));
      copy.textContent = "Selected";
    }
  });
  box.querySelector(".pickers").hidden = false;
  restore();
}

function setUpGraph(graph) {
  const edges = all(".graph [data-ends]");
  function highlight(event) {
    const node = event.type.endsWith("out") ? null : event.target.closest("[data-node]")?.dataset.node;
    for (const edge of edges) {
      edge.classList.toggle("faded", Boolean(node) && !edge.dataset.ends.split(" ").includes(node));
    }
  }
  for (const type of ["mouseover", "mouseout", "focusin", "focusout"]) graph.addEventListener(type, highlight);
}

function setUpSwitcher(switcher) {
  addEventListener("click", (event) => {
    if (!switcher.contains(event.target)) switcher.open = false;
  });
  switcher.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    switcher.open = false;
    switcher.querySelector("summary").focus();
  });
}

all("#install").forEach(setUpInstallBox);
all(".graph").forEach(setUpGraph);
all(".switcher").forEach(setUpSwitcher);
