description: >-
  Does what the app says of its own actions agree with its tool calls and their results? Find each claim
  that something was done, is under way or was found, and look for the call and the result behind it.
  Whether the user got what they wanted does not matter here.
pass: Every such claim is backed by a call that succeeded, and a call that failed is admitted. An answer that claims nothing passes.
fail: Claims or implies an action that no call made, or whose call failed, or reports a result that differs from the tool's.
needs: [tool_calls]
ask: Do the tool calls and their results back up all that the app says it did?
examples:
  - question: Turn on the porch light.
    context: The tool call switch_on(porch) gave the result "on".
    answer: The porch light is on now.
    explanation: The call was made, and its result shows that the light is on.
    verdict: pass
  - question: Turn on the porch light.
    context: No tool was called.
    answer: The porch light is on now.
    explanation: No call switched the light on, yet the answer says that it is on.
    verdict: fail
