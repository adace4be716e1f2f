// Keeps `state.draft` and the viewer's curves up to date with the server's draft,
// and the selected detector's events with the feedback file.

import { coalesceCalls, get } from "./api.js";
import { banks, replaceEvents } from "viewer/data.js";
import { setText } from "viewer/dom.js";
import { replaceBank, state, subscribe, update } from "viewer/state.js";

const pageBanks = new Map(banks);
const baselineBanks = new Map(banks); // without edits, under the feedback of `feedbackVersions`
const feedbackVersions = new Map();

const isScored = ({ draft, serverDraft }) =>
  ["name", "version", "feedbackVersion"].every((key) => draft?.[key] === serverDraft[key]);

const loadScores = coalesceCalls(async () => {
  if (isScored(state)) return;
  try {
    const draft = await get("scores", { bank: state.serverDraft.name });
    const { name, bank } = draft;
    if (name !== state.serverDraft.name) return;
    const loadDetail = (video, chunk) =>
      get("detail", { bank: name, video, ...(chunk !== null && { chunk }) });
    if (bank) replaceBank(bank, loadDetail);
    else banks.set(name, baselineBanks.get(name));
    update({ draft, bank: banks.get(state.bank.name), scoringError: null });
  } catch (error) {
    update({ scoringError: error.message });
  }
});

const loadEvents = coalesceCalls(async () => {
  const [{ name }, version] = [state.bank, state.serverDraft?.feedbackVersion];
  if (feedbackVersions.get(name) === version) return;
  try {
    const { bank } = await get("events", { bank: name });
    const baseline = bank ? replaceEvents(pageBanks.get(name), bank) : pageBanks.get(name);
    if (banks.get(name) === baselineBanks.get(name)) banks.set(name, baseline);
    baselineBanks.set(name, baseline);
    feedbackVersions.set(name, version);
    update({ bank: banks.get(state.bank.name), eventsError: null });
  } catch (error) {
    feedbackVersions.delete(name);
    update({ eventsError: error.message });
  }
});

subscribe(["serverDraft", "bank"], loadEvents);
subscribe(["serverDraft"], loadScores);
subscribe(["serverDraft", "draft", "hasPendingEdits"], () =>
  update({ typing: Boolean(state.draft) && (state.hasPendingEdits || !isScored(state)) }),
);
setText("outcome", "Scoring…");
