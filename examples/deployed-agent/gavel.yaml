name: deployed-agent
cases: cases.yaml
target:
  python: support:answer
  traces: true
  concurrency: 1  # each worker is a process that imports LangGraph

variants:
  function: {}
  service:
    http:
      url: ${APP_URL}/chat
      body: {message: "{question}", thread: "{session_id}", approve: "{approve}"}
    traces: {listen: "${TRACES_AT}"}
    concurrency: 8

checks:
  # The agent smooths over a tool's failure, so its reply never shows one.
  - name: tools_work
    expr: all(tool_calls, .error == nil)
  - name: quick_lookup
    tool: find_order
    max_latency_ms: 20000
