// The team that $APP names, as a function or a service. Its reply is words alone.
// Usage: node deployed.cjs HOST:PORT
const { createServer } = require("node:http");
const { context, propagation, trace } = require("@opentelemetry/api");
const team = require("./team.cjs");

if (process.env.OWN_TRACES_URL) team.exportTo(process.env.OWN_TRACES_URL);
const run = team.instrument(process.env.APP);

module.exports = { answer: (question) => run(question) };

if (require.main === module) {
  const [host, port] = process.argv[2].split(":");
  createServer((request, response) => {
    const parent = propagation.extract(context.active(), request.headers);
    trace.getTracer("shop").startActiveSpan("request", {}, parent, async (span) => {
      response.end(await run());
      span.end();
    });
  }).listen(port, host);
}
