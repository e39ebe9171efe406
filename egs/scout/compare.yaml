variables: {work: ., part: test}
models:
  wav2vec2: ${work}/exp/wav2vec2/cuts.jsonl.gz
  parakeet: ${work}/exp/parakeet/cuts.jsonl.gz
test: ${work}/data/cuts.jsonl.gz
where: {part: "${part}"}
coverage: Grammar

subsets:
  grammatical: {coverage: in}
  other: {coverage: out}

systems:
  greedy: greedy
  Grammar: {grammar: robot.jsgf, preset: grammar}
  SLM1+G: {grammar: robot.jsgf, preset: slm1+g}
  SLM1: {grammar: robot.jsgf, preset: slm1}
  SLM2: {grammar: robot.jsgf, preset: slm2}
  default: {grammar: robot.jsgf}
  default with text: {grammar: robot.jsgf, text: "${work}/data/train.jsonl.gz"}

  # The second paper's systems: one vocabulary, no garbage, and a trigram that rescores a bigram's 25 best.
  no LM: &closed {vocab: "${work}/data/words.txt", lm: ngram, order: 1, garbage: false, reject: false}
  text: &text
    <<: *closed
    text: ${work}/data/train.jsonl.gz
    order: 3
    two_pass: true
    sweep: {first: {100: 100, 200: 200, 500: 500, all: null}}
  merged: {<<: *text, grammar: robot.jsgf, merge: ngrams}

tables:
  scorings: &paper
    systems: [Grammar, SLM1+G, SLM1, SLM2]
    subsets: [all, grammatical]
    figures: [garb.word_correct, nist.word_accuracy, garb.word_accuracy]
  correct: {<<: *paper, figures: nist.word_correct, baseline: SLM1}
  perplexity:
    systems: [SLM1+G, SLM1, SLM2]
    subsets: [all, grammatical]
    figures: [text.perplexity, text.oov_rate]
  transcripts:
    systems: [greedy, Grammar, SLM1, SLM1+G, default, default with text]
    subsets: [grammatical, other]
    figures: transcript.wer
  curve:
    systems: [no LM, text, merged]
    subsets: all
    figures: [nist.word_accuracy, text.perplexity]
  gain: {systems: [text, merged], subsets: all, figures: nist.word_accuracy, baseline: text}

analyses:
  corpus:
