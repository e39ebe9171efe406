# To try weights on training speakers alone: --set train=fit --set test=dev --set more=dev
variables: {work: ., train: train, test: test, more: spare}
models:
  wav2vec2: ${work}/exp/wav2vec2/cuts.jsonl.gz
  parakeet: ${work}/exp/parakeet/cuts.jsonl.gz
test: ${work}/data/all.jsonl.gz
where: {part: ["${test}", "${more}"]}
resample_by: speaker
coverage: Grammar
subsets:
  grammatical: {coverage: in}
  other: {coverage: out}
  test: {part: "${test}"}

systems:
  greedy: greedy
  Grammar:
    <<: &questions
      grammar: census.jsgf
      states:
        name: {rules: name}
        street_number: {rules: street_number}
        street: {rules: street}
        town: {rules: town}
        zip: {rules: zip}
        phone: {rules: phone}
        birth_date: {rules: birth_date}
        command: {rules: command}
    preset: grammar
  SLM1+G: {<<: *questions, preset: slm1+g}
  SLM1: {<<: *questions, preset: slm1}
  SLM2: {<<: *questions, preset: slm2}
  auto: {<<: *questions}
  auto+text: {<<: *questions, text: &text "${work}/data/${train}.jsonl.gz"}
  bigram: {text: *text, lm: ngram, order: 2, smoothing: witten-bell}
  two-pass: {text: *text, lm: ngram, order: 3, two_pass: true}
  text: {text: *text, by_state: false}
  text+states: {text: *text}
  text+grammar: {text: *text, grammar: census.jsgf, by_state: false}

tables:
  scorings: &paper
    systems: [Grammar, SLM1+G, SLM1, SLM2]
    subsets: [all, grammatical]
    figures: [garb.word_correct, nist.word_accuracy, garb.word_accuracy]
  correct: {<<: *paper, figures: nist.word_correct, baseline: SLM1}
  perplexity:
    systems: [SLM1+G, SLM1, SLM2, auto]
    subsets: [all, grammatical]
    figures: [text.perplexity, text.oov]
  transcripts:
    systems: [greedy, Grammar, SLM1, SLM1+G, auto]
    subsets: [grammatical, other]
    figures: transcript.wer
  text:
    systems: [greedy, bigram, two-pass, text, text+grammar]
    subsets: test
    figures: [nist.wer, text.perplexity]
  states:
    systems: [Grammar, auto, text+states, auto+text]
    subsets: test
    figures: [nist.wer, text.perplexity]
