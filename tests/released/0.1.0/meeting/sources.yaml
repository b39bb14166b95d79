version: 1
pose:
  file: tracker.csv
  columns: {time: t_ms, pan: -yaw, tilt: pitch}
  time_unit: ms
speech: {file: turns.csv, offset: -2, names: {B: Bo}}
labels: {names: {scr: screen}, gaps: unlabelled}
