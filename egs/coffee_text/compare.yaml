variables: {work: .}
models:
  wav2vec2: ${work}/exp/wav2vec2/cuts.jsonl.gz
  parakeet: ${work}/exp/parakeet/cuts.jsonl.gz
test: ${work}/data/orders.jsonl.gz

systems:
  grammar: {grammar: ../coffee/coffee.jsgf, lm: grammar}
  draw 0: &examples {text: "${work}/data/examples-0.txt", classes: "${work}/data/slots.json", intent: orderDrink}
  draw 1: {<<: *examples, text: "${work}/data/examples-1.txt"}
  draw 2: {<<: *examples, text: "${work}/data/examples-2.txt"}
  draw 3: {<<: *examples, text: "${work}/data/examples-3.txt"}
  draw 4: {<<: *examples, text: "${work}/data/examples-4.txt"}

tables:
  parakeet: &commands
    models: parakeet
    figures: [understanding.command_accuracy, understanding.false_rejects, understanding.wrong_accepts]
  wav2vec2: {<<: *commands, models: wav2vec2}
