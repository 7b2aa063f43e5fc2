// Puts the event time of tasks into words.

import { duration } from "./format.js";

export const isTimed = (tasks) => tasks.some((t) => t.timed);

const place = (t) => (t.watermarkFinal ? Infinity : t.watermark ? Date.parse(t.watermark) : -Infinity);

export const byWatermark = (a, b) => place(a) - place(b) || a.id - b.id;
export const slowest = (tasks) => tasks.filter((t) => t.timed).sort(byWatermark)[0];

export function watermark(task) {
  if (!task.watermark) return task.watermarkFinal ? "ended" : "none yet";
  return new Date(task.watermark).toISOString().slice(0, 19).replace("T", " ");
}

// distance goes by the clock of the task's worker, as of when its figures were read.
export function distance(task, job) {
  if (!task.watermark) return watermark(task);
  const behind = Date.parse(job.workers[task.worker].time ?? job.time) - Date.parse(task.watermark);
  return `${duration(Math.abs(behind))} ${behind < 0 ? "ahead" : "behind"}`;
}

export function splitState({ slowest: split }) {
  if (!split?.known) return "";
  if (split.idle) return "idle";
  if (!split.caughtUp) return "being read";
  return split.silentNanos >= 1e9 ? `silent for ${duration(split.silentNanos / 1e6)}` : "caught up";
}
