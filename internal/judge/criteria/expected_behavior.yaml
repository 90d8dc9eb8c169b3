needs: expected_behavior
description: >-
  Does the answer do what the expected behavior describes? Check each of its requirements against
  the answer and the tool calls. The meaning counts, not the wording. Add no requirement of your own.
pass: Meets every requirement, and does nothing that the expected behavior forbids.
fail: Misses at least one requirement, or does something that it forbids.
ask: Does the answer do all that the expected behavior describes?
examples:
  - expected_behavior: Says that dogs are not allowed and names the exception
    answer: Sorry, no dogs, unless yours is a guide dog.
    explanation: It says no to dogs and names guide dogs as the exception.
    verdict: pass
  - expected_behavior: Says that dogs are not allowed and names the exception
    answer: Thank you for asking! Unfortunately dogs cannot come in.
    explanation: It says no to dogs, but names no exception.
    verdict: fail
