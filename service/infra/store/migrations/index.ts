import type { Migration } from "kysely";
import { up as ledger } from "./001-ledger.ts";
import { up as refusedDowngrades } from "./002-refused-downgrades.ts";
import { up as hostsAndTokens } from "./003-hosts-and-tokens.ts";
import { up as jobsAndNotes } from "./004-jobs-and-notes.ts";
import { up as decisions } from "./005-decisions.ts";
import { up as notesByTime } from "./006-notes-by-time.ts";
import { up as longKeys } from "./007-long-keys.ts";
import { up as pinChanges } from "./008-pin-changes.ts";
import { up as typedTables } from "./009-typed-tables.ts";
import { up as kinds } from "./010-kinds.ts";
import { up as pullRequests } from "./011-pull-requests.ts";
import { up as topics } from "./012-topics.ts";
import { up as unguarded } from "./013-unguarded.ts";
import { up as registryAnswers } from "./014-registry-answers.ts";
import { up as imageWatches } from "./015-image-watches.ts";
import { up as actions } from "./016-actions.ts";
import { up as pinPlaces } from "./017-pin-places.ts";
import { up as decisionSearch } from "./018-decision-search.ts";
import { up as tokensAndSessions } from "./019-tokens-and-sessions.ts";
import { up as names } from "./020-names.ts";
import { up as forgeLinks } from "./021-forge-links.ts";

/** Released migrations never change. A new format is a new file. */
export const MIGRATIONS: Record<string, Migration> = {
  "001-ledger": { up: ledger },
  "002-refused-downgrades": { up: refusedDowngrades },
  "003-hosts-and-tokens": { up: hostsAndTokens },
  "004-jobs-and-notes": { up: jobsAndNotes },
  "005-decisions": { up: decisions },
  "006-notes-by-time": { up: notesByTime },
  "007-long-keys": { up: longKeys },
  "008-pin-changes": { up: pinChanges },
  "009-typed-tables": { up: typedTables },
  "010-kinds": { up: kinds },
  "011-pull-requests": { up: pullRequests },
  "012-topics": { up: topics },
  "013-unguarded": { up: unguarded },
  "014-registry-answers": { up: registryAnswers },
  "015-image-watches": { up: imageWatches },
  "016-actions": { up: actions },
  "017-pin-places": { up: pinPlaces },
  "018-decision-search": { up: decisionSearch },
  "019-tokens-and-sessions": { up: tokensAndSessions },
  "020-names": { up: names },
  "021-forge-links": { up: forgeLinks },
};
