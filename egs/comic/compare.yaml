variables: {work: .}
models:
  wav2vec2: ${work}/exp/wav2vec2/cuts.jsonl.gz
test: ${work}/data/cuts.jsonl.gz
coverage: Grammar

subsets:
  A: {database: A, silent: false}
  A-gram: {database: A, coverage: in}
  B: {database: B, silent: false}
  B-gram: {database: B, coverage: in}
  C: {database: C}
  grammatical: {coverage: in}
  other: {coverage: out}
  off-topic: {off_topic: true}
  silent: {silent: true}

systems:
  default: &grammars
    global: grammars/global.gram
    states:
      shape: grammars/shape.gram
      length: grammars/length.gram
      place: grammars/place.gram
      adjust: grammars/adjust.gram
      adjust+pen: grammars/adjust_pen.gram
      tiles: grammars/tiles.gram
      confirm: grammars/confirm.gram
  no states: {<<: *grammars, by_state: false}
  Grammar: {<<: *grammars, preset: grammar}
  Grammar+garbage: {<<: *grammars, lm: grammar}
  # The paper has one bigram for the whole dialogue.
  SLM1+G: &garbage {<<: *grammars, preset: slm1+g, by_state: false}
  SLM1: {<<: *grammars, preset: slm1, by_state: false}
  SLM2: {<<: *grammars, preset: slm2, by_state: false}
  ratio: {<<: *garbage, sweep: {garbage_ratio: [1000, 100, 18, 10, 3, 1, 0.3]}}
  greedy: greedy

tables:
  scorings: &paper
    systems: [Grammar, SLM1+G, SLM1, SLM2]
    subsets: [A, A-gram, B, B-gram, C]
    figures: [garb.word_correct, nist.word_accuracy, garb.word_accuracy]
  correct: {<<: *paper, figures: nist.word_correct, baseline: SLM1}
  perplexity:
    systems: [SLM1+G, SLM1, SLM2]
    subsets: [A, A-gram, B, B-gram, C]
    figures: [text.perplexity, text.oov_rate]
  ratio: {systems: ratio, subsets: [grammatical, other], figures: [garb.wer, transcript.wer]}
  transcripts: &words
    systems: [greedy, Grammar, SLM1, SLM1+G, Grammar+garbage, default]
    subsets: [grammatical, other]
    figures: transcript.wer
  meaning:
    systems: &understanding [Grammar, Grammar+garbage, no states, default]
    subsets: [grammatical, other]
    figures: [understanding.command_accuracy, understanding.wrong_accepts]
  off-topic: {systems: *understanding, subsets: off-topic, figures: understanding.false_accepts}
  silence: {<<: *words, subsets: silent, figures: nist.insertions}

analyses:
  corpus: {by: database}
