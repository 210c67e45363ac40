// The TypeScript kit's bot of test_note_bots.py. The argument is the built project.

const { run, STOP } = await import(`${process.argv[2]}/dist/sedma/index.js`);
const notes = { 2: "saves the ♥", 3: "🂡".repeat(100_000), 4: "a\ud800b" };

await run({
  async choose(turn) {
    turn.note = notes[turn.table];
    return turn.mayStop ? STOP : turn.playable[0];
  },
});
