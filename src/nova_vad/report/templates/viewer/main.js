// Each view subscribes to the state as it is imported. The URL then sets the initial state.

import "viewer/mount.js";
import "viewer/detail.js";
import "viewer/summary.js";
import "viewer/ranking.js";
import "viewer/heading.js";
import "viewer/player.js";
import "viewer/controls.js";
import "viewer/timeline.js";
import "viewer/ticks.js";
import "viewer/zoom.js";
import "viewer/categories.js";
import "viewer/seeking.js";
import "viewer/events.js";
import "viewer/regions.js";
import "viewer/rectangle.js";
import { readAddress } from "viewer/address.js";

readAddress();
