// The worklist, or the one case that the address names.

import { address, byId, html, query, request } from "./page.js";
import { Session } from "./session.js";

const link = (entry) => address("/", { case: entry.id });

function showWorklist(entries) {
  const cell = (...children) => html("td", {}, ...children);
  const muted = (text) => html("p", { className: "muted" }, text);
  for (const entry of entries) {
    const row = html("tr", {},
      cell(html("a", { href: link(entry) }, entry.name)),
      cell(entry.case_id ?? ""),
      cell(entry.summary),
      cell(html("p", { className: entry.status }, entry.status), muted(entry.comment)),
      cell(...entry.reasons.map(muted)));
    byId("worklist").tBodies[0].append(row);
  }
  byId("worklist").hidden = false;
  byId("worklist").querySelector("a").focus();
}

async function showCase(entry, entries) {
  const path = `/api/cases/${entry.id}`;
  const next = entries[entries.indexOf(entry) + 1];
  if (next) Object.assign(byId("next"), { href: link(next), hidden: false });
  Object.assign(byId("report"), { href: address(`${path}/report`), hidden: false });
  byId("title").textContent = entry.name;
  byId("message").textContent = "Reading and checking the input…";
  const opened = await request(path);
  const { case_id, source } = opened;
  byId("identity").textContent = [case_id, source.description, `SHA-256 ${source.sha256.slice(0, 16)}`]
    .filter(Boolean).join(" · ");
  const { View } = await import(`./${opened.kind}.js`);
  byId("message").textContent = "";
  byId("case").hidden = byId("tools").hidden = false;
  await new Session(path, opened).start(View);
}

try {
  byId("home").href = address("/", { case: "" });
  const entries = await request("/api/cases");
  const id = query.get("case") ?? (entries.length === 1 && entries[0].id);
  const entry = entries.find((entry) => entry.id === id);
  if (entry) await showCase(entry, entries);
  else showWorklist(entries);
  byId("message").textContent = "";
} catch (error) {
  byId("case").hidden = byId("tools").hidden = true;
  Object.assign(byId("message"), { textContent: error.message, className: "warning" });
}
