// Requests to api.py. An error response becomes an Error with the server's message.

import { getElement } from "viewer/dom.js";

const NO_RESPONSE_MESSAGE =
  "The server does not answer. Is nova-vad serve, and any ssh tunnel, still running?";
const { run } = getElement("tool-panels").dataset;

async function sendRequest(route, fields, options) {
  const address = `api/${route}?${new URLSearchParams({ run, ...fields })}`;
  const response = await fetch(address, options).catch(() =>
    Promise.reject(new Error(NO_RESPONSE_MESSAGE)),
  );
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const get = (route, fields) => sendRequest(route, fields);

export function post(route, body) {
  const headers = { "Content-Type": "application/json" };
  return sendRequest(route, {}, { method: "POST", headers, body: JSON.stringify(body) });
}

/** Serializes `task`. All calls that arrive during a run are coalesced into one more run. */
export function coalesceCalls(task) {
  let [isRunning, isPending] = [false, false];
  return async () => {
    isPending = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isPending) {
        isPending = false;
        await task();
      }
    } finally {
      isRunning = false;
    }
  };
}
