// Formats times, scores and counts.

export function formatTime(seconds, decimals = 1) {
  const rounded = Number(seconds.toFixed(decimals));
  const minutes = Math.floor(rounded / 60);
  const remainder = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  if (minutes < 60) return `${minutes}:${remainder}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${remainder}`;
}

export function formatScore(score) {
  const isFixed = (Math.abs(score) >= 0.001 && Math.abs(score) < 1e6) || score === 0;
  return isFixed ? score.toFixed(3) : score.toExponential(1);
}

export const formatStrength = (strength) => strength.toFixed(2).replace("-", "−");

/** An event's height is what the bank's rule compares: a strength or a score. */
export const getHeightName = (bank) => (bank.rule === "limit" ? "strength" : "score");

export function formatHeight(bank, height) {
  return bank.rule === "limit" ? formatStrength(height) : formatScore(height);
}

export function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
