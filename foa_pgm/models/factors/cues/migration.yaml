# The inputs of `RecentCues` in release 0.1.0, in their order, each as a sum of today's inputs.
# Found by least squares with up to four terms, from both sets of inputs on 24 rehearsals: simulated
# heads with the labels and speech of the AMI Meeting Corpus (Carletta et al. 2005, CC BY 4.0).
meeting:
  target is person: {target is person: 1}
  target is table: {target is table: 1}
  target is screen: {target is screen: 1}
  target is unfocused: {target is unfocused: 1}
  lookahead: {lookahead: 1}
  time so far: {time so far: 1}
  room has table: {room has table: 1}
  room has screen: {room has screen: 1}
  number of targets: {number of targets: 1}
  target pan: {target pan: 1}
  target tilt: {target tilt: 1}
  target width: {target width: 1}
  target height: {target height: 1}
  target speaks now: {target speaks now: 1}
  self speaks now: {self speaks now: 1}
  others speak now: {others speak now: 1}
  target speaks ahead: {target speaks 0.2..1 s: 1}
  self speaks ahead: {self speaks 0.2..1 s: 1}
  others speak ahead: {others speak now: 0.63, lookahead: 0.45, target speaks 0.2..1 s: 0.45, target speaks now: -0.33, constant: -0.21}
  target speaks fading 0.6 s: {target speaks -1..-0.2 s: 0.62, target speaks now: 0.35}
  self speaks fading 0.6 s: {self speaks -1..-0.2 s: 0.62, self speaks now: 0.35, constant: 0.01}
  others speak fading 0.6 s: {others speak now: 0.63, others speak -10..0 s: 0.42, constant: -0.03}
  target speaks fading 2 s: {target speaks -10..0 s: 0.44, target speaks -1..-0.2 s: 0.32, target speaks -3..-1 s: 0.26}
  self speaks fading 2 s: {self speaks -10..0 s: 0.44, self speaks -1..-0.2 s: 0.32, self speaks -3..-1 s: 0.26, constant: -0.01}
  others speak fading 2 s: {others speak -10..0 s: 0.85, others speak now: 0.21, constant: -0.03}
  target speaks fading 8 s: {target speaks -10..0 s: 0.76, target speaks -40..40 s: 0.26}
  self speaks fading 8 s: {self speaks -10..0 s: 0.76, self speaks -40..40 s: 0.26, constant: -0.01}
  others speak fading 8 s: {others speak -10..0 s: 0.94, constant: 0.03}
  target speaks fading 40 s: {target speaks -40..40 s: 1}
  self speaks fading 40 s: {self speaks -40..40 s: 1}
  others speak fading 40 s: {others speak -10..0 s: 0.57, no speech: -0.35, self speaks -40..40 s: -0.29, self speaks -10..0 s: 0.15, constant: 0.35}
  any speech: {no speech: -0.99, constant: 0.99}
  slide change ahead: {slide changes 0..12 s: 1}
  slide changes fading 3 s: {slide changes -3..0 s: 0.62, slide changes -12..0 s: 0.23}
  slide changes fading 12 s: {slide changes -12..0 s: 0.99, slide changes -60..60 s: 0.18, slide changes -3..0 s: -0.3, constant: -0.01}
  slide changes fading 60 s: {slide changes -60..60 s: 1.1, constant: 0.01}
  slide changes fading 1800 s: {no slides: -1, constant: 1}
  tilt seen 0..0.4 s: {tilt seen now: 0.98, constant: 0.02}
  seen now: {seen now: 1}
  seen 0.6..1 s: {pan miss 0.8..1.4 s: 0.45, seen 0.4..1.4 s: 0.58, pan miss 0.4..0.6 s: -0.27, lookahead: 0.27, constant: -0.15}
  seen -1..-0.2 s: {seen -4..4 s: 0.53, seen -1.4..-0.2 s: 0.48, constant: 0.01}
  seen fading 3 s: {seen -4..4 s: 1}
  seen fading 15 s: {seen -15..15 s: 1}
  seen fading 1800 s: {seen -1800..1800 s: 1}
  target lost fading 3 s: {target lost -3..3 s: 1}
  speaker lost fading 3 s: {speaker lost -3..3 s: 1.03}
  target lost fading 20 s: {target lost -20..20 s: 1}
  speaker lost fading 20 s: {speaker lost -20..20 s: 1.02}
  head speed -0.2..0.4 s: {head speed -0.4..0.4 s: 0.94, seen 0.4..1.4 s: 0.44, seen -4..4 s: -0.39}
  head speed fading 4 s: {head speed -4..4 s: 0.99}
  head speed fading 120 s: {head speed -4..4 s: 0.48, seen -1800..1800 s: 0.78, speaker lost -20..20 s: 0.22, pan gain: 0.16, constant: 0.08}
  target speaks at this pose fading 50 s: {target speaks at this pose within 40 s: 0.95}
  target speaks more at this pose fading 50 s: {target speaks more at this pose within 40 s: 1.02, target speaks at this pose within 400 s: -0.16}
  target speaks at this pose fading 600 s: {target speaks at this pose within 400 s: 0.97}
  target speaks more at this pose fading 600 s: {target speaks more at this pose within 400 s: 0.97, constant: -0.01}
  outward of rest fading 20 s: {outward miss from usual -40..40 s: 1.07, outward miss -4..4 s: -0.49, target pan: 0.3, seen now: 0.28, constant: -0.23}
  upward of rest fading 20 s: {head tilt: 0.59, tilt seen now: 0.18, upward miss -4..4 s: -0.55, upward miss without drift: 0.6, constant: -0.01}
  outward of rest fading 600 s: {outward miss from usual -1800..1800 s: 0.79, target pan: 0.45, seen now: 0.61, pose alone: 0.19, constant: -0.3}
  upward of rest fading 600 s: {head tilt: 0.82, tilt seen now: 0.33, tilt gain: 0.2, upward miss from usual -1800..1800 s: 0.15, constant: 0.09}
every guess:
  pan miss without drift: {pan miss without drift: 0.99, constant: 0.02}
  outward miss without drift: {outward miss without drift: 1}
  upward miss without drift: {upward miss without drift: 1}
  pose alone: {pose alone: 0.99, constant: -0.02}
  believed now: {believed now: 1, constant: -0.01}
  believed fading 0.6 s: {believed -1..-0.2 s: 0.7, believed now: 0.2, constant: 0.46}
  believed fading 3 s: {believed -3..3 s: 1}
  believed fading 12 s: {believed -12..12 s: 1}
  believed fading 45 s: {believed -45..45 s: 1}
  believed fading 1800 s: {believed -1800..1800 s: 1}
  others look at target now: {others look at target -0.4..0.4 s: 0.99}
  target looks back now: {target looks back -0.4..0.4 s: 0.98}
  others look at target fading 3 s: {others look at target -3..3 s: 1}
  target looks back fading 3 s: {target looks back -3..3 s: 0.99}
  others look at target fading 12 s: {others look at target -15..15 s: 1.02, constant: -0.01}
  target looks back fading 12 s: {target looks back -15..15 s: 1.01}
  others look at self fading 12 s: {others look at self -2..2 s: 0.64, self speaks -40..40 s: 0.17, number of targets: -0.3, self speaks -3..-1 s: -0.06, constant: 0.07}
latest guess:
  pan miss now: {pan miss now: 1}
  outward miss now: {outward miss now: 1}
  upward miss now: {upward miss now: 1}
  pan miss 0.2..0.2 s: {pan miss 0.2..0.2 s: 1}
  outward miss 0.2..0.2 s: {outward miss 0.2..0.2 s: 1}
  upward miss 0.2..0.2 s: {upward miss 0.2..0.2 s: 1}
  pan miss 0.4..0.6 s: {pan miss 0.4..0.6 s: 1}
  outward miss 0.4..0.6 s: {outward miss 0.4..0.6 s: 1}
  upward miss 0.4..0.6 s: {upward miss 0.4..0.6 s: 1}
  pan miss 0.8..1 s: {pan miss 0.8..1.4 s: 1}
  outward miss 0.8..1 s: {outward miss 0.8..1.4 s: 1}
  upward miss 0.8..1 s: {upward miss 0.8..1.4 s: 1}
  pan miss -0.4..-0.2 s: {pan miss -0.4..-0.2 s: 1}
  outward miss -0.4..-0.2 s: {outward miss -0.4..-0.2 s: 1}
  upward miss -0.4..-0.2 s: {upward miss -0.4..-0.2 s: 1}
  pan miss -1.4..-0.6 s: {pan miss -1.4..-0.6 s: 1}
  outward miss -1.4..-0.6 s: {outward miss -1.4..-0.6 s: 1}
  upward miss -1.4..-0.6 s: {upward miss -1.4..-0.6 s: 1}
  pan miss fading 4 s: {pan miss -4..4 s: 0.82, pan miss now: 0.16, constant: -0.01}
  outward miss fading 4 s: {outward miss -4..4 s: 0.97}
  upward miss fading 4 s: {upward miss -4..4 s: 0.97}
  pan miss from usual fading 50 s: {pan miss from usual -40..40 s: 0.99, constant: 0.02}
  outward miss from usual fading 50 s: {outward miss from usual -40..40 s: 1}
  upward miss from usual fading 50 s: {upward miss from usual -40..40 s: 1.01}
  pan miss from usual fading 1800 s: {pan miss from usual -1800..1800 s: 0.98, constant: 0.03}
  outward miss from usual fading 1800 s: {outward miss from usual -1800..1800 s: 1}
  upward miss from usual fading 1800 s: {upward miss from usual -1800..1800 s: 1.01}
  pan miss from listening fading 25 s: {pan miss from listening -20..20 s: 0.99, constant: 0.01}
  outward miss from listening fading 25 s: {outward miss from listening -20..20 s: 1}
  upward miss from listening fading 25 s: {upward miss from listening -20..20 s: 1}
  listening offset fading 25 s: {listening offset -20..20 s: 1.02, constant: 0.01}
  pan miss from listening fading 1800 s: {pan miss from listening -1800..1800 s: 0.99, constant: 0.01}
  outward miss from listening fading 1800 s: {outward miss from listening -1800..1800 s: 0.99}
  upward miss from listening fading 1800 s: {upward miss from listening -1800..1800 s: 1}
  listening offset fading 1800 s: {listening offset -1800..1800 s: 0.96}
  believed at this pose fading 50 s: {believed at this pose within 40 s: 0.98, constant: -0.01}
  believed at this pose fading 600 s: {believed at this pose within 400 s: 0.99, constant: -0.01}
  head pan: {head pan: 0.99, constant: 0.02}
  head tilt: {head tilt: 1}
  pan gain: {pan gain: 1.01}
  tilt gain: {tilt gain: 1}
  miss of nearest screen: {miss of nearest screen: 0.99, constant: 0.02}
