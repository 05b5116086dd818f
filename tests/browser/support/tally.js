// A test reporter that writes only the closing line.

/** @param {AsyncIterable<import("node:test/reporters").TestEvent>} events */
export default async function* tally(events) {
  for await (const { type, data } of events) {
    if (type === "test:summary" && data.file === undefined) {
      yield `${data.counts.passed} passed, ${data.counts.tests - data.counts.passed} failed\n`;
    }
  }
}
