// The panels that `nova-vad serve` adds. They keep their state in the viewer's, under these keys:
//   tool             the open panel
//   bankCategories   the selected bank's sentences, as typed
//   pool             the category and side whose sentences are displayed
//   undoStacks       see undo.js
//   hasPendingEdits  whether the server has yet to acknowledge an edit
//   serverDraft      the server's draft and the status of its file, from draft_api.py
//   draft            that draft's scores, from `score_draft` in session.py
//   lastDismissal    the newest dismissal of this page, until it is undone
//   typing           whether the scores lag behind the sentences
//   syncError, scoringError, eventsError   why the last request for `serverDraft`, `draft` or the
//                    selected detector's events failed

import "./panels.js";
import "./explanation.js";
import "./search.js";
import "./change.js";
import "./scores.js";
import "./sentences.js";
import "./categories.js";
import "./toolbar.js";
import "./notices.js";
import "./feedback.js";
import { synchronizeDraft } from "./draft.js";
import { update } from "viewer/state.js";

// The cookie now holds the token, so remove it from the visible URL.
history.replaceState(history.state, "", location.pathname + location.hash);
update({ tool: "explain" });
synchronizeDraft();
