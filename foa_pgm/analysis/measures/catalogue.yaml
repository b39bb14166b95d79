# docs/measures.md repeats this, and a test holds the two together.
measures:
  looks_at:
    {of: look, unit: share, trust: fair, source: Stiefelhagen 2002,
     meaning: The share of a person's time on a target}
  looks_at_people:
    {of: person, unit: share, trust: poor, source: Sanchez-Cortes et al. 2013,
     meaning: The share of a person's time on any other person}
  attention_received:
    {of: target, unit: share, trust: good, only_for: person, source: Sanchez-Cortes et al. 2013,
     meaning: The share of the others' time on a target}
  mutual_gaze:
    {of: pair, unit: share, trust: good, source: Kendon 1967, coupled: true,
     meaning: The share of time in which two look at each other}
  joint_attention:
    {of: pair, unit: share, trust: fair, source: Yu and Smith 2013, coupled: true,
     meaning: The share of time in which two look at the same target}
  shared_attention:
    {of: group, unit: share, trust: fair, source: Ba and Odobez 2008, coupled: true,
     meaning: The share of time in which over half of those seen look at one target}
  shared_attention_on:
    {of: target, unit: share, trust: poor, source: Ba and Odobez 2008, coupled: true,
     meaning: The share of time in which over half of those seen look at this target}
  looking_while_speaking:
    {of: person, unit: share, trust: good, source: Sanchez-Cortes et al. 2013, coupled: true,
     meaning: The share of speaking time on any person}
  looking_while_listening:
    {of: person, unit: share, trust: fair, source: Sanchez-Cortes et al. 2013, coupled: true,
     meaning: The share of listening time on any person}
  visual_dominance_ratio:
    {of: person, unit: ratio, trust: fair, source: Sanchez-Cortes et al. 2013, coupled: true,
     meaning: Looking while speaking over looking while listening}
  attention_to_speaker:
    {of: person, unit: share, trust: fair, source: Stiefelhagen 2002, coupled: true,
     meaning: The share of listening time on someone who speaks}
  gaze_at_turn_start:
    {of: person, unit: share, trust: good, source: Ho et al. 2015, coupled: true,
     meaning: The share of the first second of a person's turns on any person}
  gaze_at_turn_end:
    {of: person, unit: share, trust: fair, source: Ho et al. 2015, coupled: true,
     meaning: The share of the last second of a person's turns on any person}
  attention_to_slides:
    {of: person, unit: share, trust: fair, source: Ba and Odobez 2008,
     meaning: The share of time on a screen}
  attention_to_new_slides:
    {of: person, unit: share, trust: fair, source: Ba and Odobez 2008, coupled: true,
     meaning: The share of time on a screen within 10 s of a slide change}
  gaze_entropy:
    {of: person, unit: bits, trust: fair, source: Krejtz et al. 2015,
     meaning: The entropy of a person's shares of time}

  glance_count:
    {of: look, unit: count, trust: poor, source: Kendon 1967,
     meaning: How many looks a person gives a target. A look goes on through any gap}
  glances_per_minute:
    {of: look, unit: per minute, trust: poor, source: Kendon 1967,
     meaning: The rate of looks at a target}
  glance_seconds:
    {of: look, unit: seconds, trust: poor, source: Kendon 1967,
     meaning: The mean length of looks at a target}
  transition_entropy:
    {of: person, unit: bits, trust: poor, source: Krejtz et al. 2015,
     meaning: "The entropy of the next target given the last, over a person's changes of target"}
  looks_away_while_speaking:
    {of: person, unit: per minute, trust: poor, source: Kendon 1967, coupled: true,
     meaning: The rate of turning from a person to no person while speaking}
  looks_away_while_listening:
    {of: person, unit: per minute, trust: poor, source: Kendon 1967, coupled: true,
     meaning: The rate of turning from a person to no person while listening}
  mutual_gaze_episodes:
    {of: pair, unit: count, trust: poor, source: Kendon 1967, coupled: true,
     meaning: How many episodes of mutual gaze two have}
  mutual_gaze_per_minute:
    {of: pair, unit: per minute, trust: poor, source: Kendon 1967, coupled: true,
     meaning: The rate of episodes of mutual gaze}
  mutual_gaze_seconds:
    {of: pair, unit: seconds, trust: poor, source: Kendon 1967, coupled: true,
     meaning: The mean length of episodes of mutual gaze}
  mutual_gaze_began:
    {of: partner, unit: share, trust: poor, source: Kendon 1967, coupled: true,
     meaning: The share of episodes of mutual gaze in which this person looked first}
  mutual_gaze_ended:
    {of: partner, unit: share, trust: poor, source: Kendon 1967, coupled: true,
     meaning: The share of episodes of mutual gaze in which this person looked away first}
  joint_attention_episodes:
    {of: pair, unit: count, trust: poor, source: Yu and Smith 2013, coupled: true,
     meaning: How many episodes of joint attention two have}
  joint_attention_per_minute:
    {of: pair, unit: per minute, trust: poor, source: Yu and Smith 2013, coupled: true,
     meaning: The rate of episodes of joint attention}
  joint_attention_seconds:
    {of: pair, unit: seconds, trust: poor, source: Yu and Smith 2013, coupled: true,
     meaning: The mean length of episodes of joint attention}
  joint_attention_began:
    {of: partner, unit: share, trust: poor, source: Yu and Smith 2013, coupled: true,
     meaning: The share of episodes of joint attention in which this person looked first}
  joint_attention_ended:
    {of: partner, unit: share, trust: poor, source: Yu and Smith 2013, coupled: true,
     meaning: The share of episodes of joint attention in which this person looked away first}
  gaze_following:
    {of: partner, unit: share, trust: poor, source: Scaife and Bruner 1975, coupled: true,
     meaning: The share of the partner's new looks that this person follows}
  gaze_following_latency:
    {of: partner, unit: seconds, trust: poor, source: Scaife and Bruner 1975, coupled: true,
     meaning: The mean delay with which this person follows the partner's looks}

  transitions:
    {of: table, unit: share, trust: poor, source: Krejtz et al. 2015,
     meaning: "How often a person turns from one target to another, and its share of their turns from the first"}
  cross_recurrence:
    {of: table, unit: share, trust: fair, source: Richardson and Dale 2005, coupled: true,
     meaning: "The share of time in which the partner, so many seconds later, looks at this person's target"}
  time_courses:
    {of: table, unit: share, trust: fair, source: Ho et al. 2015, coupled: true,
     meaning: "The share of events at which, so many seconds later, a person looks at a target"}

references:
  Angelopoulos et al. 2023: >-
    Angelopoulos, A. N., Bates, S., Fannjiang, C., Jordan, M. I., and Zrnic, T. (2023).
    Prediction-powered inference. Science, 382, 669–674.
  Ba and Odobez 2008: >-
    Ba, S. O., and Odobez, J.-M. (2008). Visual focus of attention estimation from head pose
    posterior probability distributions. IEEE International Conference on Multimedia and Expo.
  Carletta et al. 2005: >-
    Carletta, J., et al. (2005). The AMI Meeting Corpus: a pre-announcement. Machine Learning for
    Multimodal Interaction, 28–39.
  Derrick et al. 2017: >-
    Derrick, B., Russ, B., Toher, D., and White, P. (2017). Test statistics for the comparison of
    means for two samples that include both paired and independent observations. Journal of Modern
    Applied Statistical Methods, 16(1).
  Ho et al. 2015: >-
    Ho, S., Foulsham, T., and Kingstone, A. (2015). Speaking and listening with the eyes: gaze
    signaling during dyadic interactions. PLoS ONE, 10(8), e0136905.
  Kendon 1967: >-
    Kendon, A. (1967). Some functions of gaze-direction in social interaction. Acta Psychologica,
    26, 22–63.
  Krejtz et al. 2015: >-
    Krejtz, K., Duchowski, A., Szmidt, T., Krejtz, I., González Perilli, F., Pires, A., Vilaro, A.,
    and Villalobos, N. (2015). Gaze transition entropy. ACM Transactions on Applied Perception,
    13(1), 4.
  Richardson and Dale 2005: >-
    Richardson, D. C., and Dale, R. (2005). Looking to understand: the coupling between speakers'
    and listeners' eye movements and its relationship to discourse comprehension. Cognitive
    Science, 29(6), 1045–1060.
  Sanchez-Cortes et al. 2013: >-
    Sanchez-Cortes, D., Aran, O., Jayagopi, D. B., Schmid Mast, M., and Gatica-Perez, D. (2013).
    Emergent leaders through looking and speaking: from audio-visual data to multimodal
    recognition. Journal on Multimodal User Interfaces, 7, 39–53.
  Scaife and Bruner 1975: >-
    Scaife, M., and Bruner, J. S. (1975). The capacity for joint visual attention in the infant.
    Nature, 253, 265–266.
  Stiefelhagen 2002: >-
    Stiefelhagen, R. (2002). Tracking and Modeling Focus of Attention in Meetings. Doctoral thesis,
    Universität Karlsruhe.
  Yu and Smith 2013: >-
    Yu, C., and Smith, L. B. (2013). Joint attention without gaze following: human infants and
    their parents coordinate visual attention to objects through eye-hand coordination. PLoS ONE,
    8(11), e79659.
