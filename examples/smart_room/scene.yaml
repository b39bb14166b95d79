participants:
  you: {position: [-1.2, -1.0, 1.6], facing: 90}
targets:
  robot: {position: [0.0, 1.8, 1.0], size: [0.5, 0.5, 1.0]}
  recorder: {position: [-2.6, 0.6, 1.0], size: [0.4, 0.5, 0.2]}
  friend: {position: [2.6, 0.4, 1.6], role: person}
