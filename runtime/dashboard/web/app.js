// Fetches the figures once a second, and shows them.

import { byId, element, fillFacts, fillList, setText } from "./dom.js";
import { ago, backlog, bytes, count, duration, rate, since, sum } from "./format.js";
import { showGraph } from "./graph.js";
import { showSplits, showTasks, showWatermarks, showWorkers } from "./tables.js";
import { distance, isTimed, slowest } from "./time.js";

const pollMilliseconds = 1000;
const patienceMilliseconds = 10000;
const restartNoticeMilliseconds = 30000;

const main = document.querySelector("main");
let report;
let restarted = false;
let selected = location.hash.slice(1);

function select(name) {
  selected = name;
  history.replaceState(null, "", `#${name}`);
  getSelection().removeAllRanges();
  showJob();
  byId("task-scroll").scrollTop = 0;
  byId("component").scrollIntoView({ block: "nearest" });
}

function showStatus(state, notice) {
  byId("state").className = state;
  setText(byId("state"), state);
  byId("notice").hidden = !notice;
  setText(byId("notice"), notice);
  main.classList.toggle("stale", state === "offline" || state === "waiting");
}

function noticeOf({ job, rates }) {
  if (job.error) return job.error;
  if (job.state === "waiting") return "This process has no tasks now. It is a standby, or the job has yet to start.";
  const silent = job.workers.filter((_, i) => rates.workers[i].silent).map((w) => w.index);
  if (silent.length > 0) return `No answer from worker ${silent.join(", ")}, so some figures are old.`;
  if (restarted && since(job.started, job) < restartNoticeMilliseconds) return "The job has restarted, and its counts began again from zero.";
  return "";
}

function showFindings({ job, findings }) {
  const titles = { bottleneck: "Bottleneck", skew: "Key skew", held: "Time held back", late: "Late tuples" };
  const calm = { text: "No busy bolt holds up its senders, and no key is skewed." };
  byId("findings").hidden = job.state !== "running" && findings.length === 0;
  const make = () => element("button", "", element("b"), element("span"));
  fillList(byId("findings"), findings.length > 0 ? findings : [calm], make, (button, finding) => {
    button.className = `finding ${finding.kind ?? ""}`;
    button.disabled = finding === calm;
    button.onclick = () => select(finding.component);
    setText(button.firstChild, finding === calm ? "No bottleneck" : `${titles[finding.kind]}: ${finding.component}`);
    setText(button.lastChild, finding.text);
  });
}

function totals({ job, rates }) {
  const tasks = job.components.flatMap((c) => c.tasks);
  const spouts = job.components.filter((c) => c.spout).flatMap((c) => c.tasks);
  return [
    ["Input", rate(sum(spouts, (t) => rates.tasks[t.id].out))],
    ["Input so far", count(sum(spouts, (t) => t.out))],
    ...(job.splits ? [["Backlog", backlog(tasks)]] : []),
    ...(isTimed(tasks) ? [["Watermark", distance(slowest(tasks), job)], ["Late", count(sum(tasks, (t) => t.late ?? 0))]] : []),
    ["Tasks", tasks.length],
    ["Errors", count(sum(tasks, (t) => t.errors))],
    ["Uptime", job.state === "waiting" || job.state === "ended" ? "–" : duration(since(job.started, job))],
  ];
}

function checkpointFacts(job) {
  const c = job.checkpoints;
  if (!c.enabled) return [["Off: state does not survive a restart.", ""]];
  const last = c.lastTime ? [["Taken", ago(c.lastTime, job)], ["Took", duration(c.lastDurationNanos / 1e6)], ["Size", bytes(c.lastBytes)]] : [];
  return [["Latest", c.lastId > 0 ? `#${c.lastId}` : "none yet"], ...last, ["Completed", count(c.completed)], ["Abandoned", count(c.abandoned)]];
}

function showJob() {
  const { job, rates, findings } = report;
  document.title = job.topology ? `${job.topology} · topoc` : "topoc";
  setText(byId("topology"), job.topology || "topoc");
  main.hidden = byId("totals").hidden = job.components.length === 0;
  if (main.hidden) return;

  const named = (name) => job.components.find((c) => c.name === name);
  const component = named(selected) ?? named(findings[0]?.component) ?? job.components[0];
  selected = component.name;
  fillFacts(byId("totals"), totals(report));
  setText(byId("window"), rates.seconds > 0 ? `tuples a second, over the last ${duration(1000 * Math.max(1, Math.round(rates.seconds)))}` : "");
  showFindings(report);
  showGraph(report, selected, select);
  showTasks(report, component);
  showWatermarks(report, component);
  showSplits(report);
  fillFacts(byId("checkpoints"), checkpointFacts(job));
  showWorkers(report);
}

async function fetchReport() {
  // Resolved against the origin, since fetch refuses a page address that holds a password.
  const url = new URL("stats.json", location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(patienceMilliseconds) });
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response.json();
}

function accept(next) {
  if (report?.job.components.length > 0 && report.job.started !== next.job.started) restarted = true;
  report = next;
  showStatus(report.job.state === "ended" && report.job.error ? "failed" : report.job.state, noticeOf(report));
  showJob();
}

function showLoss(error) {
  const kept = report ? ` These figures are from ${new Date(report.job.time).toLocaleTimeString()}.` : "";
  showStatus("offline", `No answer from the server (${error.message}); still trying.${kept}`);
}

async function poll() {
  try {
    if (!document.hidden || !report) await fetchReport().then(accept, showLoss);
  } finally {
    setTimeout(poll, pollMilliseconds);
  }
}

poll();
