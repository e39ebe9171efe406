variables: {work: ., part: test}
test: ${work}/data/${part}.jsonl.gz
resample_by: speaker
subsets:
  seen: {seen: true}
  unseen: {seen: false}
  welcomemsg: {state: welcomemsg}
  request-food: {state: request-food}
  canthelp: {state: canthelp}
  inform: {state: inform}

systems:
  witten-bell: &trigram
    text: ${work}/data/train.jsonl.gz
    vocab: ${work}/data/vocab.txt
    sweep: {first: {100: 100, 300: 300, 1000: 1000, 3000: 3000, all: null}}
    lm: ngram
    labels: false  # As in the paper, only the words are learnt from. understanding.yaml uses the labels.
    parser: none
    smoothing: witten-bell
  kneser-ney: {<<: *trigram, smoothing: kneser-ney}
  absolute: {<<: *trigram, smoothing: absolute}
  katz: {<<: *trigram, smoothing: katz}
  classes: &classes {<<: *trigram, classes: "${work}/data/classes.json"}
  merged: {<<: *classes, grammar: restaurant.jsgf, merge: ngrams}
  auto: &auto {<<: *classes, grammar: restaurant.jsgf, lm: auto, smoothing: null, by_state: false}
  states: {<<: *auto, by_state: true}

tables:
  smoothing: {systems: [witten-bell, kneser-ney, absolute, katz], subsets: all, figures: text.perplexity}
  learning: {systems: [witten-bell, classes, merged, auto, states], subsets: all, figures: text.perplexity}
  unknown: {systems: [witten-bell, classes, merged, auto, states], subsets: all, figures: text.oov}
  seen: {systems: [witten-bell, merged, states], subsets: [seen, unseen], figures: text.perplexity}
  requests:
    systems: [witten-bell, states]
    subsets: [welcomemsg, request-food, canthelp, inform]
    figures: text.perplexity

analyses:
  utterances:
    system: classes
    sizes: [100, 500, 1000, 1800, 3600, all]  # 1,800 and 3,600 are the shares of the paper's 5,000 and 10,000.
    states: [welcomemsg, request-food, canthelp, inform]
  rescoring:
    tune: ${work}/data/dev.jsonl.gz
    understand: auto
    systems: [witten-bell, auto, states]
    subsets: [seen, unseen]
  merging:
    tune: ${work}/data/dev.jsonl.gz
    understand: auto
    system: merged
    sizes: [1000, all]
    requests:
      welcomemsg: [search, short_answer]
      request-food:
        narrow: [food_phrase, no_preference]
        wide: [short_answer, search, no_preference]
      request-area:
        narrow: [area_value, area_phrase, in_area, no_preference]
        wide: [short_answer, search, no_preference]
      canthelp: [change, short_answer]
      inform: [request, closing, alternative]
