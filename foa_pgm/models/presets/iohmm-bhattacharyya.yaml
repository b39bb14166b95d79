# Written by benchmarks/fit_presets.py. Fitted on AMI replay: simulated head pose with the real
# focus labels, speech and slide times of the AMI Meeting Corpus (Carletta et al. 2005, CC BY 4.0).
version: 2
step: 0.2
normalise: step
factors:
- PosePosterior:
    interval: 0.2
    share: [0.418439, 0.335162]
    spread:
      object: [14.0577, 11.0168]
      person: [16.7163, 11.2437]
      screen: [13.1912, 10.9367]
      table: [12.775, 11.4609]
      unfocused: [12.0, 12.0]
    offset_prior: 15.0
    shift_prior: 0.0
    anchored: true
    distance: bhattacharyya
    rate: 3.24667
    flat: true
    point_spread: [10.0, 10.0]
- Dwell: {seconds: 1.89294}
- SharedFocus:
    frequency: [0.380201, 0.597388, 0.114547, 0.00887886]
- Speaker:
    pull: 1.12898
    quiet: {object: -0.519098, person: 0.10134, screen: -0.0750566, table: 0.371781, unfocused: 0.121033}
    listening: {object: -0.383545, person: -0.393469, screen: 0.117404, table: 0.667996, unfocused: -0.00838708}
- Slides: {fresh: 0.238164, stale: 0.158821, seconds: 66.444}
training:
  status: converged
  objective: [-191914.2426861006, -58209.85145995086, -58162.789405237294, -58137.37969859346, -58137.35564891808]
  meetings:
  - {name: IS1000a, scene: fb5bd53d699a87adaa1a598eece02ef3c7ec3cd987fad4df7d5bab8a79571c73, pose: df57871938b806cbdfc634e15c5dfcab69757f41cc55c120d045df2ae84d80ee,
    speech: 0c7cb40d5c82851fcb5643d8d9a071127f7dfa0fc6fd243ceba241af50601185, slides: 1ee6759f50652daada90dd56a6f2bdd902ffb21e13c2d023cbe8d182c00aecdc,
    labels: 7a35ed92e8a931aa87a117815da2527ccc96f8d588604f1b828ab9e9246a2715}
  - {name: IS1001a, scene: fb5bd53d699a87adaa1a598eece02ef3c7ec3cd987fad4df7d5bab8a79571c73, pose: 04e13ca81d17bc14453458da11f1719c195af5da5356e98cae340b1d8c64141d,
    speech: 3f8c8e6dc0ba77e5f084c04486777704beecfb20d6c020aee4360641654dea9e, slides: 0e76f1025c7301e9a77d434d0ed5b08c7b91ff3194ef4539282bcdab0db7573e,
    labels: 1e96777fafb7c59f4733125c882a51b35185c217c4fc6eca76bb4164358a104f}
  - {name: IS1001b, scene: fb5bd53d699a87adaa1a598eece02ef3c7ec3cd987fad4df7d5bab8a79571c73, pose: fe4ff35ada8281809f30fa80d6fb13d3db4b9ad107b286c867839bcaea212e3a,
    speech: 470b5c881874aa22a101cd047295cd7ec9213e5b720d13b8ea130d54c7eaee77, slides: 76ddd8f2093f1e9e5d6e65dbd57fd086bb61744979545ebfdc15cdcadbc045e2,
    labels: 878db6de1697e7f664b602a75a0ae203216d466a121fd79396e7af6901a2c253}
  - {name: IS1001c, scene: fb5bd53d699a87adaa1a598eece02ef3c7ec3cd987fad4df7d5bab8a79571c73, pose: e83156ccaf1fc0f097361029696bdb2c68f8873c1ea7bd6771c69aa0c0fee3af,
    speech: 689dadb043a010d1f3113460042ce9736b6a775157d4df642076299d19764460, slides: cd5a917aa102f35d38ddf4e67dbf5cb7a093cdc08a0d90998d2a46871ee8442f,
    labels: ee8674f1ae115099c193807c1995d6d18be52bf0c866db1c9e88fc3432e0e7fb}
  - {name: IS1003b, scene: fb5bd53d699a87adaa1a598eece02ef3c7ec3cd987fad4df7d5bab8a79571c73, pose: 096ad9df4d930d1269e36ca51fb7e112646dfed76741a11453b2d17247c3d0c6,
    speech: ad5c5ebeec1650a2f38d9af49d79d75bbd93244adca7439aefcdf3e38a714c21, slides: 1b0caf3a1d141ca0ab36f9dfd3c2b546f9dd7ae4b0a58c64645d4f711fd8676c,
    labels: 46186a8b1851688cb2e4b410c47aafe7604e9684dbbdd1c5101944181524e420}
  - {name: IS1003d, scene: fb5bd53d699a87adaa1a598eece02ef3c7ec3cd987fad4df7d5bab8a79571c73, pose: 4d49513b945ac10a1da4fab471816b6b12637605002aaf8dbce4e3d93c5167df,
    speech: 0ed6fc69d62e13b93761f94ced0347e9d5a384202519fb8c9971dd355d51e300, slides: c892d267ab7996c72b5a11f96c965e4ea96e3b62e4dbf4f5539359d468e5e6ee,
    labels: b29083edd2bdc1fee82e1c0c51e15669e5de1e1368521a5fb856bbf2872d4ba3}
  - {name: IS1006b, scene: fb5bd53d699a87adaa1a598eece02ef3c7ec3cd987fad4df7d5bab8a79571c73, pose: 5681d425f35cb3f34cbce746a514c2c53a80ef04470a133dd21c593ba0b41798,
    speech: 182e217506212c33c2088410e1e1210235f276c87370fe2c4105cb95c074bdb6, slides: b837946e5f34c17cb043c6587a687359d9127893a6dcc405c4c01343ded699de,
    labels: 554c0fb5ec15da757c26da85782944ee2cf0e4a4e59cd8054fb77d15fca85e72}
  - {name: IS1006d, scene: fb5bd53d699a87adaa1a598eece02ef3c7ec3cd987fad4df7d5bab8a79571c73, pose: dba22ce5801598438255a44dd37f77eb5466d303dc6a033df63beeab8fb6532e,
    speech: 702abdc00afb40b6cd0214c53700a78c2c14143a7830c1108af4753914917119, slides: 3b83443b01b9c1ca79ca6896f128e078217186b7261368bf9c9bca8c2fe9bac1,
    labels: 95678d6d8d6eca8449f56b80ef3f1f48d528a29401c0caa97cfe2475c0bed04c}
  roles: [object, person, screen, table, unfocused]
