title: VisIT-Bench instructions, captions, references and released answers
licence: CC-BY-4.0, not for commercial training. The 92 images are CC-BY-2.0, and the column public_images_metadata credits each.
citation: Bitton et al., VisIT-Bench, A Benchmark for Vision-Language Instruction Following Inspired by Real-World Use, 2023, arXiv 2308.06595
layout: >-
  578 single-image rows in 60 families, 100 multi-image rows in 10, the single-image answers of 17 systems under
  predictions/, and 92 of the images under images/. Each row gives its images' own URLs.
files:
  images/101_tested_skill_astronomy_8dbeb36cce2387f8.png:
    hash: 6155a3d2f9720b983a7f645c76da6d5dbdb3c4267754103ddab7eafbd3c578ba
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/101_tested_skill_astronomy_8dbeb36cce2387f8.png
  images/102_tested_skill_astronomy_1b42a9ecb66dd9c7.png:
    hash: 3d6707e0640134fc7a22e9ef0a25e9c1167df0d8f0929bad3ff0386d21c1078e
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/102_tested_skill_astronomy_1b42a9ecb66dd9c7.png
  images/103_tested_skill_astronomy_c3ca80e731f9a7bf.png:
    hash: 79c602707aedadaceab98d021600e9b398a9e6d038e68e577ae6880ae373d8b2
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/103_tested_skill_astronomy_c3ca80e731f9a7bf.png
  images/109_tested_skill_astronomy_2d89a600ff13925c.png:
    hash: db9a8303239d1873c30e5c7a28c660ba6e9374fbb5db52fbea502b1b7e87b153
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/109_tested_skill_astronomy_2d89a600ff13925c.png
  images/112_tested_skill_home_renovation_0a15d0aae0dfcbc6.png:
    hash: 38cb71fcbedf89859f26f5d6b08910dbd4b965eda85e496ca7c250e462e4a63f
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/112_tested_skill_home_renovation_0a15d0aae0dfcbc6.png
  images/113_tested_skill_home_renovation_187fef6c8b9b9429.png:
    hash: 29f7b4f002586e20c4a5afe96f4c4464788e13ec57d82494b4e5db580e5dc7b1
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/113_tested_skill_home_renovation_187fef6c8b9b9429.png
  images/114_tested_skill_home_renovation_c25a2627ba1ea905.png:
    hash: 2176a58a67c892de71e93e8108ad8ad1a2ae058b8f5910bcbe38c52d4f468d17
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/114_tested_skill_home_renovation_c25a2627ba1ea905.png
  images/115_tested_skill_home_renovation_0a2cf53024e61c5c.png:
    hash: ba138fcdababdd3378fe55343b304023cfde780186a64a13a627cc2fa6064646
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/115_tested_skill_home_renovation_0a2cf53024e61c5c.png
  images/11_tested_skill_gestures_understanding_229e332b2b039a0f.png:
    hash: bcc703e3d38069118a24c2db00b3dc49e68f9c4dbbb03ec666a2705b7257798e
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/11_tested_skill_gestures_understanding_229e332b2b039a0f.png
  images/120_tested_skill_food_recipe_c5390634db10161d.png:
    hash: 27a3d8b6874bc2c229dc2e1cf2e1ca16232d4aac20daf9d9fa2bf7503827381c
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/120_tested_skill_food_recipe_c5390634db10161d.png
  images/123_tested_skill_food_recipe_2a8ac2d049ab3aa7.png:
    hash: 5bc91a815517d21dd55b8c1798a918c90cf2b4af3000868be118462c3afd22b9
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/123_tested_skill_food_recipe_2a8ac2d049ab3aa7.png
  images/125_tested_skill_food_recipe_4db5fdeafe3312c9.png:
    hash: 5285c41acd09a44968db800a07c60ad94055faef7cc8261e0c54af04aa50d87f
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/125_tested_skill_food_recipe_4db5fdeafe3312c9.png
  images/129_tested_skill_food_recipe_b0ade868d846e645.png:
    hash: 28828936084428d0b7662aff53bf631970beb368b4fc4c11bd8dbbf505ec8bae
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/129_tested_skill_food_recipe_b0ade868d846e645.png
  images/132_tested_skill_game_playing_d1e84aca55529f16.png:
    hash: 3b4467899588b6b2568878d22c58382e3f388184d740e84df32522606d389511
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/132_tested_skill_game_playing_d1e84aca55529f16.png
  images/133_tested_skill_game_playing_0e0b574722754c32.png:
    hash: afc611868cdf85a0b487485b09693a850279f73446cc4914043a7b0b367bbed4
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/133_tested_skill_game_playing_0e0b574722754c32.png
  images/134_tested_skill_game_playing_00bb584b34600c9c.png:
    hash: c1fb3aa7d2c701b9b35570e44264b68084a5ec2f7ebb18c58534f61f0c7ceacc
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/134_tested_skill_game_playing_00bb584b34600c9c.png
  images/137_tested_skill_game_playing_0d7c7be2ebe4df10.png:
    hash: ca2254e28776d53d7f67c510b6d3bec487525f274c7fb1e1a11b27d7797ceffc
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/137_tested_skill_game_playing_0d7c7be2ebe4df10.png
  images/140_tested_skill_gardening_tips_43b4a0e9fd52b192.png:
    hash: d9b5111551094debc51f246871342c4cced8c0e95380425026df240954d8a1ca
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/140_tested_skill_gardening_tips_43b4a0e9fd52b192.png
  images/143_tested_skill_gardening_tips_353383787de37985.png:
    hash: f7ac02094862e52c03784d6fcfcb0543632084bddf9ad2d35eced21a223f04a6
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/143_tested_skill_gardening_tips_353383787de37985.png
  images/144_tested_skill_gardening_tips_627693166291b69b.png:
    hash: e403d0b760f2670ed893184c668291ef701733291306c3ba9463dd90cc7580f5
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/144_tested_skill_gardening_tips_627693166291b69b.png
  images/149_tested_skill_gardening_tips_9e0efe2d398466bf.png:
    hash: d544cbf0d2900409bbf0ee1b4c42b0c0fd416b65700100ac65141d325496e223
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/149_tested_skill_gardening_tips_9e0efe2d398466bf.png
  images/14_tested_skill_gestures_understanding_600807d2231b5f3e.png:
    hash: c74eee6cf424a2fc35cf9e42e1bd5bd069eea5eb83793792ecaa44d44a2bfd72
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/14_tested_skill_gestures_understanding_600807d2231b5f3e.png
  images/156_tested_skill_guesstimate_of_capacity_124ab4a389ab9036.png:
    hash: f199be4ae36a12f02790597a812b9cee3c1136376326f08656ddc20afd011af8
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/156_tested_skill_guesstimate_of_capacity_124ab4a389ab9036.png
  images/157_tested_skill_guesstimate_of_capacity_7670da9037a0d71e.png:
    hash: 37711f02615a498c170ff92ebd8f7f320a80c3f1529370b77b1f98ecffaf9a8b
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/157_tested_skill_guesstimate_of_capacity_7670da9037a0d71e.png
  images/158_tested_skill_guesstimate_of_capacity_430f8ce092d7ce81.png:
    hash: 3eb493f37e69a25413a1fc1856826ec1227c314ed14f6692ce743ec18b1a0a76
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/158_tested_skill_guesstimate_of_capacity_430f8ce092d7ce81.png
  images/159_tested_skill_guesstimate_of_capacity_43b2c2a9545dd1e5.png:
    hash: c22a855a93950523110a6973824c5b1c449809cafcf67640abf65742b3be7898
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/159_tested_skill_guesstimate_of_capacity_43b2c2a9545dd1e5.png
  images/15_tested_skill_gestures_understanding_0c9b2d05c2f67c12.png:
    hash: a4cff497b5a32988907391d3ac9d3653e6d28ca1ac138f9737497655c55a15db
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/15_tested_skill_gestures_understanding_0c9b2d05c2f67c12.png
  images/160_tested_skill_hazard_identification_4d9c304cd42499eb.png:
    hash: 7b7a7b23f9785e2a50cf17b3c0227f877d81ac7c57b73bec2dde990569eea22d
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/160_tested_skill_hazard_identification_4d9c304cd42499eb.png
  images/164_tested_skill_hazard_identification_6d3a8dc00edba94b.png:
    hash: d1922c85373f0c5f3adb491cfe6b79ef9db6a5cbe9cd30d87d029b11c4764dee
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/164_tested_skill_hazard_identification_6d3a8dc00edba94b.png
  images/166_tested_skill_hazard_identification_66838d2c87530a68.png:
    hash: f9aa357907285231aa1f20023c573a8eed846c9ff63b2c73ed867ec3c56e82fa
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/166_tested_skill_hazard_identification_66838d2c87530a68.png
  images/168_tested_skill_hazard_identification_b61ae15815e759a3.png:
    hash: 6975db11e4c9aec9bcc36d90df8656afa53ded30d495689977dbc79c60100ec8
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/168_tested_skill_hazard_identification_b61ae15815e759a3.png
  images/173_tested_skill_graph_reasoning_0791697978437253.png:
    hash: f9d157208a5df73ccc34a5786e6a764f63f9c26a8adf2c2d0aad17a54e06341f
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/173_tested_skill_graph_reasoning_0791697978437253.png
  images/174_tested_skill_graph_reasoning_a9c950d136986c4a.png:
    hash: 2170c0029d911f208d4388309c8338d824bc6c7b1bcc64c0bd6c3f6c478e3f4d
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/174_tested_skill_graph_reasoning_a9c950d136986c4a.png
  images/176_tested_skill_graph_reasoning_2fbb634fd04b32c8.png:
    hash: 649aed9835ec934dd8e3ba087360f30e66c2991316d6bac30380d4e74f030157
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/176_tested_skill_graph_reasoning_2fbb634fd04b32c8.png
  images/178_tested_skill_graph_reasoning_2a674601a39567da.png:
    hash: e8e9bc3a108f612a8268788c968ca73e6bf5f7bbcf759476f9f5aba5004d0ece
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/178_tested_skill_graph_reasoning_2a674601a39567da.png
  images/180_tested_skill_house_plan_understanding_8a418e2047986679.png:
    hash: c57f4b51b218b12b852e389e7c5957369d7e2309f7bba30bd76fd7a722d27052
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/180_tested_skill_house_plan_understanding_8a418e2047986679.png
  images/181_tested_skill_house_plan_understanding_0b320d5a4d8eb961.png:
    hash: 0629f2a908c5039c8422201f2fc02c157714925a7c04012c08af5d23a2184961
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/181_tested_skill_house_plan_understanding_0b320d5a4d8eb961.png
  images/184_tested_skill_house_plan_understanding_78ac36a617cf6ca2.png:
    hash: 05593f762106794deaeba30087d7d1e3a4132979bd176431e91795ac04fe35d2
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/184_tested_skill_house_plan_understanding_78ac36a617cf6ca2.png
  images/189_tested_skill_house_plan_understanding_22ec52b7ac1a3b4a.png:
    hash: 7bf74f6d9050252460d1a7723ad691b47ca116f5a075b90e087fb1e2e5edace3
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/189_tested_skill_house_plan_understanding_22ec52b7ac1a3b4a.png
  images/190_tested_skill_medical_3fba6495dc4f6bfe.png:
    hash: 6f2488c21b26639d8d4c42aa076b1fd0a0e96dd9ff6340f2675e3a97a5166f0e
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/190_tested_skill_medical_3fba6495dc4f6bfe.png
  images/191_tested_skill_medical_898b64326402e9f1.png:
    hash: ed177a57b00266c35fbfcd529f7e302102f25f7dde19f324f21d406319952f68
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/191_tested_skill_medical_898b64326402e9f1.png
  images/195_tested_skill_medical_af4ae3bbd0310fdc.png:
    hash: 31fa323986fffa0d59f47123660e519cf92e209ede777a84235321a440d7956b
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/195_tested_skill_medical_af4ae3bbd0310fdc.png
  images/196_tested_skill_medical_d31cdd57fa433131.png:
    hash: 481bdfce34e172d078e5412cf31b7869a2830f2610f182192f928fe4e4067003
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/196_tested_skill_medical_d31cdd57fa433131.png
  images/19_tested_skill_gestures_understanding_bf9c1ddbe87e34a0.png:
    hash: ed133a18ae57f214a05d081278aefda3d48ad1981be6058ff3fb819c81959ea3
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/19_tested_skill_gestures_understanding_bf9c1ddbe87e34a0.png
  images/1_tested_skill_exercise_03e18eb6b348927b.png:
    hash: 863909f8c835ce54d00955b081902fe8fdc0b2aeed3fb654b52e6a7526cedc8a
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/1_tested_skill_exercise_03e18eb6b348927b.png
  images/201_tested_skill_pop_culture_ed6199f8909b96e9.png:
    hash: 61da63087ce696b35335cde2db7c05170d66ab43b5eaf98b425ae3b3999168fe
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/201_tested_skill_pop_culture_ed6199f8909b96e9.png
  images/204_tested_skill_pop_culture_0c361f99f3543e0b.png:
    hash: 4a26f5f3b41161178b0e3fb4439a881deece7fcd31cab4d66df0538db2a315f6
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/204_tested_skill_pop_culture_0c361f99f3543e0b.png
  images/208_tested_skill_pop_culture_9e73f3878388820f.png:
    hash: 724b52b7e932dd33eb4540ef63d308b8eaca7fa8ed3f534b5cac01d13c65c70d
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/208_tested_skill_pop_culture_9e73f3878388820f.png
  images/209_tested_skill_pop_culture_f71cf4c32270e3be.png:
    hash: dfb5e7563cc1b290e60741bd1577d0bb652db660f0996df639a5f8dc4359b1d2
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/209_tested_skill_pop_culture_f71cf4c32270e3be.png
  images/20_tested_skill_architectural_styles_0a682645a1329964.png:
    hash: fa84836e9f7698ed5d7639a677005de90a08d1096bcea27c9ab0a6ab19137801
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/20_tested_skill_architectural_styles_0a682645a1329964.png
  images/212_tested_skill_write_a_story_59c5603789d2a764.png:
    hash: db66717a9ad1bb0882e7b6be16c4e882f5edd5d8c9083e013a05e8db013f4736
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/212_tested_skill_write_a_story_59c5603789d2a764.png
  images/213_tested_skill_write_a_story_9d3337b9b86f7256.png:
    hash: 0a85164338b74825c40637956194acd1fbfce59ec13211a3233d83b03eafcee4
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/213_tested_skill_write_a_story_9d3337b9b86f7256.png
  images/214_tested_skill_write_a_story_6e605d9f8d1b7904.png:
    hash: 43034ab658675c81013344189afdd5cb4be175d2b7fc6267864717dc267971a3
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/214_tested_skill_write_a_story_6e605d9f8d1b7904.png
  images/216_tested_skill_write_a_story_3b961e9805030dbe.png:
    hash: 6d1660118b2c5a69ac71d98671432dfda5865072e00a4d1bbc401950cb08e3b2
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/216_tested_skill_write_a_story_3b961e9805030dbe.png
  images/220_tested_skill_write_a_poem_975de58dedc8b374.png:
    hash: d9c92af4eac7d7e6d69acfbac42cd615b510c385e75e2e20b38a01b6c7fff74f
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/220_tested_skill_write_a_poem_975de58dedc8b374.png
  images/221_tested_skill_write_a_poem_0063adbf0c5a46f3.png:
    hash: 25e8f42bda9ae1f3c0d685882559ec06caa651cf0dddf14dec08b22597499747
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/221_tested_skill_write_a_poem_0063adbf0c5a46f3.png
  images/225_tested_skill_write_a_poem_3307754d42584760.png:
    hash: 0789e8da8f80371551df11fc9e20c9479754f27a16f14062687861e6a92f2b7e
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/225_tested_skill_write_a_poem_3307754d42584760.png
  images/227_tested_skill_write_a_poem_353bd154107ffafd.png:
    hash: 75ba4af0105246bd31a57f7d092b61edfe325591c8f32651fa9c8541f1ece80c
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/227_tested_skill_write_a_poem_353bd154107ffafd.png
  images/22_tested_skill_architectural_styles_ae7db425aeb3eb70.png:
    hash: cd79d465cfbe2ddb9ca2c6bc08e67b79d93126a020c11c29225c9defad53f4ca
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/22_tested_skill_architectural_styles_ae7db425aeb3eb70.png
  images/26_tested_skill_architectural_styles_88e824b0fc24aa99.png:
    hash: 717c7d1fdbb56b0fb252490e1e934e7f2185e78f094001f32f8364e0900f61db
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/26_tested_skill_architectural_styles_88e824b0fc24aa99.png
  images/28_tested_skill_architectural_styles_455e19188782ba38.png:
    hash: 35bc01eb7f33dcd9fabac6b048b5627ab3c0e8afcc50720eeb8f03b86d8046fa
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/28_tested_skill_architectural_styles_455e19188782ba38.png
  images/2_tested_skill_exercise_10353eef77e0ea5f.png:
    hash: 49065fec7911bf3790cf3f6c97cd6fd346ee66dadf173267d0321ff22313f04e
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/2_tested_skill_exercise_10353eef77e0ea5f.png
  images/31_tested_skill_catchy_titles_3e86e2b7dd1d3238.png:
    hash: f7f0b97930051e6c3ec680c3ba276cabd7b8c6c3fc7688b961ed1a276089d880
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/31_tested_skill_catchy_titles_3e86e2b7dd1d3238.png
  images/32_tested_skill_catchy_titles_8c83e9d82dc46a57.png:
    hash: 26e9eab9b30763fc872bc3a6d3c2748e768fa0a90380275df46f8fd52ca3dfc8
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/32_tested_skill_catchy_titles_8c83e9d82dc46a57.png
  images/37_tested_skill_catchy_titles_d154f45b6a6c346c.png:
    hash: c0dfbc40908c2a7590dae7fa23353b42e264385214156a46bcc9e4c6343e1497
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/37_tested_skill_catchy_titles_d154f45b6a6c346c.png
  images/38_tested_skill_catchy_titles_c09363ce061961a0.png:
    hash: 1170abd171043a4571b75b7530eddee341c30e221d359fa0a35694b26771b641
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/38_tested_skill_catchy_titles_c09363ce061961a0.png
  images/40_tested_skill_climate_and_weather_understanding_0b4939d8914cc8b5.png:
    hash: 5718637978eb0b51e17ddef58eaddce5a1909dd4de51fb57b70f4d45f0e2ec79
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/40_tested_skill_climate_and_weather_understanding_0b4939d8914cc8b5.png
  images/43_tested_skill_climate_and_weather_understanding_3b00276d6183bcc8.png:
    hash: 1bc3a6db4e8a1ff2b080ba971d502bc810899889ca80b3da256a30bdbe792f62
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/43_tested_skill_climate_and_weather_understanding_3b00276d6183bcc8.png
  images/44_tested_skill_climate_and_weather_understanding_7fd2932dced26fdc.png:
    hash: 5f2820b8f6b91a4cf0ae84fbb7781295ef751ee0d11106207456af4f88715f72
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/44_tested_skill_climate_and_weather_understanding_7fd2932dced26fdc.png
  images/47_tested_skill_climate_and_weather_understanding_1f5c3343224991a5.png:
    hash: b3093f233d739055084714efba40f52d05ffb9f0b371cf2959f34a33d7f96371
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/47_tested_skill_climate_and_weather_understanding_1f5c3343224991a5.png
  images/4_tested_skill_exercise_3905e9523ddbafc9.png:
    hash: e59b090f4e541286fb5af2a298a85594cdb809ced76e4c45f9e2fb9f86cef6c3
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/4_tested_skill_exercise_3905e9523ddbafc9.png
  images/51_tested_skill_color_0a4cc0845852de96.png:
    hash: 079c31f432c1f0e55680c82f8c147e3a38346ea333e4077df5cebc33d5a69a04
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/51_tested_skill_color_0a4cc0845852de96.png
  images/52_tested_skill_color_43b4a798d0e2edb5.png:
    hash: fd15c44aaa5c6aa57e29df2aa6ad60a5ea1034bbfec1d3924ae02294ef8f6b1d
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/52_tested_skill_color_43b4a798d0e2edb5.png
  images/53_tested_skill_color_5a639b9ea7739f07.png:
    hash: 8d53a51c55826e1d01b5278211cb7831a8fab281d6bf21a6c18e303f95dc36c1
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/53_tested_skill_color_5a639b9ea7739f07.png
  images/58_tested_skill_color_71ed8dbc21df3800.png:
    hash: 5621f728041b0dad6a5db0f592698ad722e2dc9b711943554505fa1c56af041e
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/58_tested_skill_color_71ed8dbc21df3800.png
  images/61_tested_skill_counting_48d5edff16731ac4.png:
    hash: a0acda8354b4dc9e0994d10546c84f2ef19f1227fb73a4ceefc3c3a0bf81dd05
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/61_tested_skill_counting_48d5edff16731ac4.png
  images/62_tested_skill_counting_522e6e0a2e48ec89.png:
    hash: e1bac8a4127ed72b2fcd3d77ada05600a8eb3180984a70c06bce420f076eb49c
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/62_tested_skill_counting_522e6e0a2e48ec89.png
  images/64_tested_skill_counting_1d07be9ffd5bffbf.png:
    hash: d80b7edab8f905d6bd1542d1e7a1ddce2a4651415171ad730f0770bd7a0d1d68
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/64_tested_skill_counting_1d07be9ffd5bffbf.png
  images/67_tested_skill_counting_5b57369128f6bd43.png:
    hash: 4cf439764852bb2b8ae59e986920f7cc187f93d408dbee72469f9ecdc504cff8
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/67_tested_skill_counting_5b57369128f6bd43.png
  images/72_tested_skill_directions_e4eb40e15902bd34.png:
    hash: 179bf6e12569a864f04138857f45b2818abddf2d856570c1060ec042cf646d59
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/72_tested_skill_directions_e4eb40e15902bd34.png
  images/74_tested_skill_directions_7e42b6deffe9f0ad.png:
    hash: 3e7ab4cdddc5a13029f022178b9f6b1a2a6861215d8b453a9fde98bff731cc59
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/74_tested_skill_directions_7e42b6deffe9f0ad.png
  images/78_tested_skill_directions_39dffad841d0ca8b.png:
    hash: 21a99fac2a7805058bd6d59a9dcad2582df0ae03dfaf637508b051761412a038
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/78_tested_skill_directions_39dffad841d0ca8b.png
  images/79_tested_skill_directions_46faa5ff401a8108.png:
    hash: 1a4d35984d122c2fbd48544ff4c3d1e1f6157b3654b0079a78313e31113a6bac
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/79_tested_skill_directions_46faa5ff401a8108.png
  images/81_tested_skill_human_emotion_recognition_a8f036f16bd810d6.png:
    hash: 99722d6b3f7281a2024a1a2f3252c486ab3c6e7eee8383d63b4c66b2bb2f7e3a
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/81_tested_skill_human_emotion_recognition_a8f036f16bd810d6.png
  images/84_tested_skill_human_emotion_recognition_f6c9496247193a46.png:
    hash: ce6e77b5ea0ab923f5c004646278e5b8b5bc2555ddeba02346c3170de1045ad2
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/84_tested_skill_human_emotion_recognition_f6c9496247193a46.png
  images/86_tested_skill_human_emotion_recognition_452b3f9854d5bf30.png:
    hash: 420ef45b0a067a95941c87c0a5c3cf2deee7d64cca5ac100f8b72ad6a2dcccfb
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/86_tested_skill_human_emotion_recognition_452b3f9854d5bf30.png
  images/88_tested_skill_human_emotion_recognition_6dfa8aa7070600a3.png:
    hash: 1a8531a023b254651245692cc01aad10cf8a23b60a6f35bfcdcd62e2f3ff2aeb
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/88_tested_skill_human_emotion_recognition_6dfa8aa7070600a3.png
  images/90_tested_skill_animals_cfb0fd731ddb2216.png:
    hash: 3f1aa2ef13ba0b974ffd86cdc15b06e59a67198dea4ae45c6854f0c37199718a
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/90_tested_skill_animals_cfb0fd731ddb2216.png
  images/91_tested_skill_animals_6323887862f0e802.png:
    hash: 9cc8b4ff450ba78453824cc5971ff72397577119ef7bca7f506bf01a16a0fce3
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/91_tested_skill_animals_6323887862f0e802.png
  images/97_tested_skill_animals_8903c4f2afab97ac.png:
    hash: 6af2ca267ecfb8e1d5d8519d8c37aaea8764754250c73615e1c59470a2872681
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/97_tested_skill_animals_8903c4f2afab97ac.png
  images/99_tested_skill_animals_55e132adad8618c8.png:
    hash: 5bef2cc9d027d721358711e8543e0a3219317997f33bd74146bf23acee2111f1
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/99_tested_skill_animals_55e132adad8618c8.png
  images/9_tested_skill_exercise_300b089e9d017f7d.png:
    hash: 1824c613af728632dfad117dce3cef3e7c81905f3f1f3ca22a991a370bdb81dc
    url: https://raw.githubusercontent.com/shirlyliu64/ConvBench/309508e1477dae31c8f4f8d0228837628707f535/visit_bench_images/9_tested_skill_exercise_300b089e9d017f7d.png
  predictions/PandaGPT_13b_out.csv:
    hash: ecfe1fb005ea8b02d2dd4d2be2d19803f18ce9388c980c064a728dca3e88827d
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/PandaGPT_13b_out.csv
  predictions/idefics9b_visitbench.csv:
    hash: 811b4218511efbf6434f051a6f33f83544b09af8626ae12e0ae7d7e1995b0a67
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/idefics9b_visitbench.csv
  predictions/instruct_blip_13b_out.csv:
    hash: 991aebb8268321da9b5b2a8289f7a1eb0ef2da41e5e040500b3c745ca019437a
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/instruct_blip_13b_out.csv
  predictions/llamaadapter-v2_7b.csv:
    hash: 84f60406b4d41ee915a30473c121f92a7df17019b99415e6caa812f145612cd7
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/llamaadapter-v2_7b.csv
  predictions/llava13b_output.csv:
    hash: c49b773275fcd48cf5b0cb9df7baca72ff8c543e177b491851e319e177d06d13
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/llava13b_output.csv
  predictions/lynx_predictions.csv:
    hash: 30be450dbb77f4094dac275769d9f00dc272d1912a58189fc8de0e82b7c64b77
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/lynx_predictions.csv
  predictions/minigpt-4_7b.csv:
    hash: 7bf100e33b770d205d71071df9160c0486d8e4efe58ab1ac8b10812f1b26b3f3
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/minigpt-4_7b.csv
  predictions/mllm_predictions.csv:
    hash: 48c9945970b9fcb23eae582e8ac36db210be74f76990629545cf27d8a1e25282
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/mllm_predictions.csv
  predictions/mplug-owl_7b.csv:
    hash: 7907972e44a150d2a7caa8e9d19167a963282882cef77c1a883f9f81f66b3e2b
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/mplug-owl_7b.csv
  predictions/openflamingo_single_fixed.csv:
    hash: 5b5e5cb8845eb835bfc0759f926da4a249aa0e97fb99ffea7d6ff9935cee246b
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/openflamingo_single_fixed.csv
  predictions/otter_single_fixed.csv:
    hash: ca024cb9c2aa02020957ca56533e8086a1b10674f1de2a1fc98378bec0848f9f
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/otter_single_fixed.csv
  predictions/predictions-ab_1_lynx.csv:
    hash: de88dea72aebb32bc9eb90e6ff90dd56f5b89b1c30b722c4ff3fd182481952f4
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/predictions-ab_1_lynx.csv
  predictions/predictions-ab_2_lynx.csv:
    hash: 10042f8ac5894b1c5db4ec87a428f1077369ae14b9436ac16ea107f87e99e3d6
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/predictions-ab_2_lynx.csv
  predictions/predictions_lynx_v2.csv:
    hash: 42c53c5b4de8aae608a35b24cac276f35aa8d34d7373e7207416066968e66602
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/predictions_lynx_v2.csv
  predictions/visit_bench_gpt4v.csv:
    hash: 61c2b21149cc0631495ed89abb54f8a0b7adaaa2596d6d8a46c489977f4b4dfd
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/visit_bench_gpt4v.csv
  predictions/visit_bench_single_image_llava_output_A1.csv:
    hash: 2938d27573a2043a2b72bafaf6f05662eea96bc35cd2a292bc765be88f97e5c2
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/visit_bench_single_image_llava_output_A1.csv
  predictions/visualgpt_davinci003_out.csv:
    hash: 50cffe33e8bb0b9ce1142cad84cf709912001bba76f26c92fc3cfc2c8b93befd
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/full_model_predictions/visualgpt_davinci003_out.csv
  single_image_full_dataset.csv:
    hash: ef7716c11328a10a399637cc6fabe12e66336cadbf66926042214dcef135eca4
    url: https://raw.githubusercontent.com/Hritikbansal/visit_bench_sandbox/e0c911cc245703ec1818f089888cd6f9061cbfa3/single_image_full_dataset.csv
  visit_bench_multi_images.csv:
    hash: ea051c2a6a0c277d2583020ea1298c89e30cb31bc5b846362b9f766de3b41564
    url: https://raw.githubusercontent.com/mlfoundations/VisIT-Bench/45b9bf8d080be86bb13e05697bc8db468698c634/visit_bench_multi_images.csv
facts:
  # Each released file: the name that vlmbook gives its system, and the column that holds the answers.
  systems:
    predictions/PandaGPT_13b_out.csv: [PandaGPT (13B), panda_gpt_13b_output]
    predictions/idefics9b_visitbench.csv: [IDEFICS (9B), idefics9b_prediction]
    predictions/instruct_blip_13b_out.csv: [InstructBLIP (13B), instruct_blip_output]
    predictions/llamaadapter-v2_7b.csv: [LlamaAdapter-v2 (7B), LlamaAdapter-v2 prediction]
    predictions/llava13b_output.csv: [LLaVA (13B), llava13b_output]
    predictions/lynx_predictions.csv: [Lynx (8B), Lynx(8B) predictions]
    predictions/minigpt-4_7b.csv: [MiniGPT-4 (7B), MiniGPT-4 prediction]
    predictions/mllm_predictions.csv: [Octopus V2, Octopus V2 prediction]
    predictions/mplug-owl_7b.csv: [mPLUG-Owl (7B), mPLUG-Owl prediction]
    predictions/openflamingo_single_fixed.csv: [OpenFlamingo (9B), openflamingo]
    predictions/otter_single_fixed.csv: [Otter (9B), otter]
    predictions/predictions-ab_1_lynx.csv: [Lynx test 1, lynx_test_1]
    predictions/predictions-ab_2_lynx.csv: [Lynx test 2, lynx_test_2]
    predictions/predictions_lynx_v2.csv: [Lynx v2 (7B), lynx(7B)_v2 prediction]
    predictions/visit_bench_gpt4v.csv: [GPT-4V, gpt4v_response]
    predictions/visit_bench_single_image_llava_output_A1.csv: [LLaVA A1, llava-a1-predictions]
    predictions/visualgpt_davinci003_out.csv: [VisualGPT (Da Vinci 003), visual_gpt_davinci003_output]
  # Tables 3 (human votes) and 4 (GPT-4 as judge) of Bitton et al.: model, Elo, matches, % won against the reference, and its n.
  published:
    human:
      single:
        - [Human Verified GPT-4 Reference, 1223, 1439, null, null]
        - [LLaVA (13B), 1085, 1462, 26.23, 244]
        - [LlamaAdapter-v2 (7B), 1061, 1507, 27.41, 259]
        - [mPLUG-Owl (7B), 995, 1345, 14.95, 214]
        - [InstructBLIP (13B), 957, 1315, 12.37, 194]
        - [MiniGPT-4 (7B), 893, 1513, 14.72, 299]
        - [PandaGPT (13B), 786, 1441, 10.48, 229]
      multi:
        - [Human Verified GPT-4 Reference, 1193, 210, null, null]
        - [mPLUG-Owl, 997, 190, 15.38, 78]
        - [Otter, 917, 147, 3.17, 63]
        - [OpenFlamingo, 893, 171, 4.35, 69]
    gpt-4:
      single:
        - [Human Verified GPT-4 Reference, 1370, 5442, null, null]
        - [LLaVA (13B), 1106, 5446, 17.81, 494]
        - [LlamaAdapter-v2 (7B), 1082, 5445, 13.75, 502]
        - [mPLUG-Owl (7B), 1081, 5452, 15.29, 497]
        - [InstructBLIP (13B), 1011, 5444, 13.73, 517]
        - [Otter (9B), 991, 5450, 6.84, 512]
        - [VisualGPT (Da Vinci 003), 972, 5445, 1.52, 527]
        - [MiniGPT-4 (7B), 921, 5442, 3.26, 522]
        - [OpenFlamingo (9B), 877, 5449, 2.86, 524]
        - [PandaGPT (13B), 826, 5441, 2.63, 533]
        - [Multimodal GPT, 763, 5450, 0.18, 544]
      multi:
        - [Human Verified GPT-4 Reference, 1192, 180, null, null]
        - [mPLUG-Owl, 995, 180, 6.67, 60]
        - [Otter, 911, 180, 1.69, 59]
        - [OpenFlamingo, 902, 180, 1.67, 60]
