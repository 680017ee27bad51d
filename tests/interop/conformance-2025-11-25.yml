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
  # Single resources cannot be watched.
  - resources-subscribe
  - resources-unsubscribe
  # Logs go to `tracing`, not to the client.
  - logging-set-level
  - tools-call-with-logging
  # A tool cannot sample the client's model or show a form of its own; elicitation is for approval alone.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
