# The simulated users. Every sentence here was written by an LLM, and none was said by a person.
# An answer is "intent: words". {name} is a slot with one of the values below, and word@kind is a pen event
# during that word. An expert gives only `plain` answers; a naive user gives `free` ones too.

values:
  meters: [two, three, four, five]
  centimeters: [ten, fifteen, twenty, twenty five, thirty, forty, forty five, fifty, sixty, seventy five, eighty, ninety]
  shape: [square, rectangular, narrow]
  object: [door, window, bath, shower, toilet, sink]
  wall: [left, right, top, bottom]
  direction: [left, right]
  color: [white, blue, green, red, yellow, black, brown]
  style: [modern, classic, country]
  decoration: [flowers, fish, shells, stripes]

targets:
  draw: [outline]
  object: [door, window, bath, shower, toilet, sink]
  spot: [left wall, right wall, top wall, bottom wall, corner]
  wall: [wall 1, wall 2, wall 3, wall 4]
  design: [design 1, design 2, design 3]

dialogue: [shape, confirm, length, length, length, length, confirm, place, place, place,
           adjust, adjust, adjust, confirm, tiles, tiles, tiles, confirm]

# `silent` is the chance that a naive user says nothing, and `pen` what they then do with the pen.
states:
  shape:
    prompt: Please draw the shape of your bathroom.
    silent: 0.7
    pen: draw
    plain:
      - "draw: this@draw is the shape"
      - "draw: it looks like this@draw"
      - "shape: the room is {shape}"
      - "shape: it is {shape}"
    free:
      - "draw: it goes more or less like this@draw"
      - "shape: my bathroom is sort of {shape}"
      - "shape: just an ordinary {shape} room"
  length:
    prompt: What is the length of this wall?
    silent: 0.2
    pen: wall
    plain:
      - "length: {meters} meters"
      - "length: {meters} meters and {centimeters} centimeters"
      - "length: this@wall wall is {meters} meters"
      - "length: this wall is {meters} meters and {centimeters} centimeters long"
      - "length: the length is {meters} meters"
      - "length: the length of this wall is {meters} meters and {centimeters} centimeters"
    free:
      - "length: about {meters} meters"
      - "length: {meters} meters {centimeters}"
      - "length: that one is {meters} meters i think"
      - "length: this wall is roughly {meters} meters long"
      - "length: make it {meters} meters and {centimeters} centimeters"
      - "length: it should be {meters} meters {centimeters} centimeters"
      - "length: the same as the other one so {meters} meters"
  place:
    prompt: Where are the door, the window and the sanitary ware?
    silent: 0.35
    pen: spot
    plain:
      - "place: the {object} is here@spot"
      - "place: put the {object} there@spot"
      - "place: i want the {object} here@spot"
      - "place: the {object} is on the {wall} wall"
      - "place: place the {object} against the {wall} wall"
    free:
      - "place: the {object} goes here@spot"
      - "place: there is a {object} over here@spot"
      - "place: can you put the {object} there@spot for me"
      - "place: we have the {object} somewhere on the {wall} wall"
      - "place: the {object} should be in this@spot corner"
  adjust:
    prompt: Do you want to move anything?
    silent: 0.2
    pen: object
    plain:
      - "move: move this@object there@spot"
      - "move: put that@object over here@spot"
      - "move: move the {object} there@spot"
      - "move: move the {object} to the {direction}"
      - "move: move the {object} {centimeters} centimeters to the {direction}"
      - "move: please move the {object} {meters} meters to the {direction}"
      - "done: no thank you"
    free:
      - "move: could you move this@object thing over there@spot"
      - "move: this@object has to go there@spot"
      - "move: move the {object} a little bit to the {direction}"
      - "move: shift the {object} {centimeters} centimeters to the {direction}"
      - "move: i want the {object} further to the {direction}"
      - "done: no it looks fine to me"
  tiles:
    prompt: What kind of tiles would you like?
    silent: 0.15
    pen: design
    plain:
      - "design: {color} tiles please"
      - "design: i would like {color} tiles"
      - "design: show me a {style} design"
      - "design: i want {color} tiles and a border with {decoration}"
      - "design: a {style} style and {color} tiles"
      - "choose: i like this@design one"
    free:
      - "design: do you have any {color} tiles"
      - "design: something in {color} would be nice"
      - "design: i prefer a rather {style} style"
      - "design: {color} tiles with {decoration} on the border"
      - "design: let me see a border with {decoration}"
      - "choose: that@design one looks lovely"
  confirm:
    prompt: Is this correct?
    silent: 0.1
    plain:
      - "yes: yes"
      - "yes: yes that is correct"
      - "yes: that is right"
      - "no: no"
      - "no: no that is wrong"
    free:
      - "yes: yes i think so"
      - "yes: yes that looks good"
      - "yes: perfect"
      - "no: no not at all"
      - "no: no that is not what i said"

global:
  plain: ["back: go back", "erase: erase this@object", "erase: please erase this", "quit: i want to quit",
          "repeat: please repeat the question", "help: what can i say"]
  free: ["back: can we go back one step", "erase: erase this@object line again", "repeat: could you repeat that"]

openers: [well, oh, let me see, all right, i guess]
fillers: [uh, um]

off_topic:
  - this pen is not working very well
  - am i supposed to say something now
  - he does not understand me at all
  - that face looks a bit strange
  - how long is this going to take
  - my sister has a bathroom just like that
  - is the microphone still on
  - i have never been any good at drawing
  - could you close the door behind you
  - it is rather slow today
  - i wonder what all of this would cost
  - sorry i was looking at the other screen
  - we only moved house two years ago
  - that is funny
  - my coffee is getting cold
  - nobody would ever buy green tiles
  - the light is shining on the tablet
  - i have a lecture at three
  - did it hear what i said
  - this chair is much too low
