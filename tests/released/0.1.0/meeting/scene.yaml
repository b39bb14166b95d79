version: 1
layout: {shape: round_table, people: [Ann, Bo, Cy]}
participants:
  Ann: {voice: Speaker A}
  Bo: {looks_at: [Ann, Cy, table, screen]}
  Cy: {present: [0, 34]}
targets:
  screen: {position: [0, 3, 1.9], size: [1.2, 0, 0.8], role: screen}
  door: {angles: {Ann: [-70, 0]}}
cameras:
  main: {position: [0, -2, 1.3], facing: 90, fov: 80}
