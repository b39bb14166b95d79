# Set by hand, for deliberate looks at things: the head follows further than in a meeting. The small
# offset keeps a long stare at something else from being taken for a camera's bias.
- HeadPose:
    share: [0.75, 0.6]
    spread: {object: [10, 10]}
    offset_prior: 4
    anchored: true
    beside_gaze: 0.05
- EyeGaze: {offset_prior: 4}
- Likelihoods
- Dwell
