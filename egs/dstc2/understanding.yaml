variables: {work: ., part: test}
test: ${work}/data/${part}.jsonl.gz
resample_by: speaker

systems:
  examples: &examples
    text: ${work}/data/train.jsonl.gz
    sweep: {first: {100: 100, 300: 300, 1000: 1000}}
  examples and lists: {<<: *examples, classes: "${work}/data/classes.json"}

tables:
  parsed: {figures: [parsed.command_accuracy, parsed.intent_accuracy]}
