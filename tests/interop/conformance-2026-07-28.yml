# The scenarios for what skillbase does not offer. Every other one must pass.
server:
  # A skill has no prompt templates, and so nothing to complete.
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - completion-complete
  # A resource takes no arguments.
  - resources-templates-read
  # One check of each: it needs `prompts/list`, or a tool that samples.
  - caching:sep-2549-prompts-list-caching-hints
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  # These need a tool's own forms, sampling, roots or prompts; elicitation is for approval alone.
  - input-required-result-basic-elicitation
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-request-state
  - input-required-result-multiple-input-requests
  - input-required-result-multi-round
  - input-required-result-missing-input-response
  - input-required-result-ignore-extra-params
  - input-required-result-non-tool-request
  - input-required-result-result-type
  - input-required-result-capability-check
