// Comments that are typed and not yet sent, by assignment. They outlast a reload, and go with the tab.

import { withStorage } from "./outbox.js";
import { setup } from "./server.js";

const NAME = `tiebreak/${setup.owner}/drafts`;
const drafts = withStorage(() => JSON.parse(sessionStorage[NAME])) ?? {};

export const draftFor = (card) => drafts[card.id];

export function keepDraft(card, text) {
  if (text) drafts[card.id] = text;
  else delete drafts[card.id];
  withStorage(() => (sessionStorage[NAME] = JSON.stringify(drafts)));
}
