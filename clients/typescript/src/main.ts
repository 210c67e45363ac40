import { run } from "./sedma/index.js";
import { choose } from "./strategy.js";

// All 64 tables may want a move within one time limit. Lower this if `choose` gets slow.
await run({ choose, maxTables: 64 });
